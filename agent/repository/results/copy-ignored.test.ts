import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { writeFiles } from '../../../test/support/manifests.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { copyIgnored } from './copy-ignored.js';

const newFolder = scratchFolders();

test("a copy's Python environment imports the copy's code", async () => {
  const [source, directory] = [newFolder(), newFolder()];
  const pth = '.venv/lib/python3.11/site-packages/__editable__.app.pth';
  writeFiles(source, {
    '.venv/pyvenv.cfg': '',
    '.venv/bin/pytest': `#!${source}/.venv/bin/python\n`,
    [pth]: `${source}/src\n`,
    '.env': source,
  });

  await copyIgnored(['.env', '.venv/'], { source, directory, mayShare: false });
  expect(
    [pth, '.venv/bin/pytest', '.env'].map((path) => readFileSync(join(directory, path), 'utf8')),
  ).toEqual([`${directory}/src\n`, `#!${directory}/.venv/bin/python\n`, source]);
  expect(readFileSync(join(source, pth), 'utf8')).toBe(`${source}/src\n`);
});
