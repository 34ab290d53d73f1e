import { chownSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, jest, test } from '@jest/globals';
import { scratchFolders } from '../test/support/scratch.js';
import { explainError, fileErrorIn } from './file-errors.js';

const NOBODY = 65534;
const newFolder = scratchFolders();
const failure = (code: string, path?: string) =>
  Object.assign(new Error(`${code}: it failed`), { code, path });

afterEach(() => void jest.restoreAllMocks());

// Only root can make files of two owners.
(process.geteuid?.() === 0 ? describe : describe.skip)('with files of two owners', () => {
  test("root's .context in a user's project is named, with its fix", () => {
    const project = newFolder();
    const [context, file] = [join(project, '.context'), join(project, '.context/PROGRESS.md')];
    mkdirSync(context);
    writeFileSync(file, '');
    chownSync(project, NOBODY, NOBODY);
    jest.spyOn(process, 'geteuid').mockReturnValue(NOBODY);

    for (const path of [file, join(context, 'new/file.md')])
      expect(explainError(failure('EACCES', path)).toBody()).toEqual({
        code: 'permission_denied',
        message: `The user nobody is denied access to ${path}: ${context} belongs to root.`,
        hint: expect.stringMatching(/^Run `sudo chown -R nobody \S+\/\.context'?`\.$/),
      });
    expect(explainError(failure('EACCES', '/usr/hal')).hint).not.toContain('chown');
  });
});

test.each([
  ['EACCES', 'permission_denied', 'chmod u+rwX'],
  ['EPERM', 'permission_denied', 'locked'],
  ['EROFS', 'permission_denied', 'Mount it writable'],
  ['ENOSPC', 'storage_failed', 'Free some space on the disk of /'],
])('%s is %s, also with no path', (errno, code, hint) => {
  expect(explainError(failure(errno, newFolder()))).toMatchObject({
    code,
    hint: expect.stringContaining(hint),
  });
  expect(explainError(failure(errno)).code).toBe(code);
});

test.each([
  ["fatal: Unable to create '/app/.git/index.lock': Permission denied", 'EACCES', '/app/.git/index.lock'],
  ['error: open("a.txt"): Permission denied\nfatal: adding files failed', 'EACCES', '/app/a.txt'],
  [
    'error: insufficient permission for adding an object to repository database .git/objects',
    'EACCES',
    '/app/.git/objects',
  ],
  ['fatal: unable to write loose object file: No space left on device', 'ENOSPC', undefined],
  ['git@example.com: Permission denied (publickey).', undefined, undefined],
])('git says %j', (output, code, path) => {
  expect(fileErrorIn(output, '/app')).toEqual({ code, path });
});
