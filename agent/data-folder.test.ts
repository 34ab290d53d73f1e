import { readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { thrownBy } from '../test/support/failures.js';
import { scratchFolders } from '../test/support/scratch.js';
import { openDataFolder } from './data-folder.js';

const newFolder = scratchFolders();

test('a new folder is private, and its node keeps its id for life', () => {
  const folder = join(newFolder(), 'state', 'agent');
  const { nodeId } = openDataFolder(folder);
  expect(statSync(folder).mode & 0o777).toBe(0o700);

  rmSync(join(folder, 'lock'), { recursive: true });
  expect(openDataFolder(folder).nodeId).toBe(nodeId);
  expect(openDataFolder(newFolder()).nodeId).not.toBe(nodeId);
});

test('a second agent is refused, by whichever path it comes', () => {
  const [folder, link] = [newFolder(), join(newFolder(), 'link')];
  symlinkSync(folder, link);

  expect(openDataFolder(link).path).toBe(folder);
  expect(thrownBy(() => openDataFolder(folder))).toMatchObject({ code: 'data_folder_locked' });
});

test.each([
  ['{"format":2,"nodeId":"n1"}', 'was written by a newer version'],
  ['{"format":1,"nod', 'node.json is damaged'],
])('%s is refused and left as it is', (text, message) => {
  const folder = newFolder();
  writeFileSync(join(folder, 'node.json'), text);

  expect(() => openDataFolder(folder)).toThrow(message);
  expect(readFileSync(join(folder, 'node.json'), 'utf8')).toBe(text);
});
