import { expect, test } from '@jest/globals';
import { filesOf } from './patch-files.js';

const sorted = (...lines: string[]) =>
  filesOf(`${lines.join('\n')}\n`, 'AGENT.md').map((file) => [
    file.name,
    ...file.lines.map(({ kind }) => kind),
  ]);

test("lines that look like a file's header are changes inside a hunk", () => {
  expect(
    sorted(
      'diff --git a/query.sql b/query.sql',
      'index 1..2 100644',
      '--- a/query.sql',
      '+++ b/query.sql',
      '@@ -1,2 +1,2 @@',
      '--- a comment',
      '+++ another',
      ' diff --git a/x b/x',
      '\\ No newline at end of file',
      'diff --git a/logo.png b/logo.png',
      'Binary files a/logo.png and b/logo.png differ',
    ),
  ).toEqual([
    ['query.sql', 'hunk', 'removed', 'added', 'context', 'about'],
    ['logo.png', 'about'],
  ]);
});

test.each([
  ['a/my b/notes.md b/my b/notes.md', 'my b/notes.md'],
  ['"a/tab\\t.md" "b/tab\\t.md"', '"tab\\t.md"'],
  ['a/old.md b/newer.md', 'a/old.md b/newer.md'],
])('the file of %s is %s', (sides, name) => {
  expect(sorted(`diff --git ${sides}`)).toEqual([[name]]);
});

test("a patch that is not git's takes the given name, also when it is cut short", () => {
  expect(sorted('Index: x', '=====', '--- x', '+++ x', '@@ -1,9 +1,9 @@', '-a')).toEqual([
    ['AGENT.md', 'hunk', 'removed'],
  ]);
  expect(filesOf('')).toEqual([]);
});
