import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from '@jest/globals';

/** Gives a function that makes empty folders. They are deleted after the file's last test. */
export function scratchFolders() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'hal-test-')));
  afterAll(() => rmSync(root, { recursive: true, force: true }));
  return (prefix = 'folder') => mkdtempSync(join(root, `${prefix}-`));
}
