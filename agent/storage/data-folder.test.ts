import { cpSync, mkdtempSync, rmSync } from 'node:fs';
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
