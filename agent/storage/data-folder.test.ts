import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { thrownBy } from '../../test/support/failures.js';
import { openDataFolder } from './data-folder.js';

const root = mkdtempSync(join(tmpdir(), 'hal-data-'));
afterAll(() => rmSync(root, { recursive: true }));

test('a copy of the folder keeps its id on the same machine, and is refused on another with both fixes', () => {
  const { nodeId } = openDataFolder(join(root, 'original'), 'machine-a');
  const openCopy = (machine: string) => {
    cpSync(join(root, 'original/node.json'), join(root, machine, 'node.json'));
    return openDataFolder(join(root, machine), machine);
  };

  expect(openCopy('machine-a').nodeId).toBe(nodeId);
  expect(thrownBy(() => openCopy('machine-b'))).toMatchObject({
    code: 'node_conflict',
    hint: expect.stringMatching(/is a copy.*has moved/),
  });
});

test('an empty node.json keeps its id by its spare, a deleted one gets a new id, and none is ever guessed', () => {
  const folder = join(root, 'damaged');
  const file = join(folder, 'node.json');
  function restart() {
    // This process lives on, so its lock has to be taken away.
    rmSync(join(folder, 'lock'), { recursive: true, force: true });
    return openDataFolder(folder, 'machine-a').nodeId;
  }
  const nodeId = restart();
  writeFileSync(file, '');
  expect(restart()).toBe(nodeId);

  for (const path of [file, `${file}.spare`]) writeFileSync(path, '');
  expect(thrownBy(restart)).toMatchObject({
    code: 'record_damaged',
    hint: expect.stringContaining('nodeId'),
  });

  rmSync(file);
  expect(restart()).not.toBe(nodeId);
});
