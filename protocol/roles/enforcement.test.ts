import { expect, test } from '@jest/globals';
import { aRole } from '../../test/support/roles.js';
import { objectionTo } from './enforcement.js';
import type { Role } from './role.js';

const allows = (role: Role, tool: string, ...subjects: string[]) =>
  objectionTo({ tool, subjects }, role, '.context') === undefined;

test.each([
  'git log --oneline | head -5',
  'cd src && grep -rn "a b" . 2>/dev/null',
  'wc -l src/*.ts',
  'grep -E "a|b" x',
  `grep 'foo($' x | grep "bar\\("`,
  'git diff HEAD~1 -- "*.ts"',
  'git log --grep "fix(x): a > b" # why',
])('a reader may run %j', (line) => expect(allows(aRole(), 'bash', line)).toBe(true));

test.each([
  'echo x > a',
  'cat a >> b',
  'ls; touch a',
  'ls\ntouch a',
  'ls & touch a',
  'cat a | tee b',
  'cat $(touch a)',
  'cat `touch a`',
  'cat <(touch a)',
  'git diff --output=a',
  'git diff --ou"tput"=a',
  'git log *',
  'git log [-]-output=a',
  'git diff --o\\utput=a',
  'git diff --{o,o}utput=a',
  "git diff $'--\\x6futput=a'",
  'git diff `echo --output=a`',
  'cat $a',
  'cat "a',
  '(ls) > a',
  'ls() { ls; }',
  "test -v 'a[$(touch b)]'",
  'git -c core.pager=x log',
  'git commit -m x',
  'X=1 cat a',
  'sed -i s/a/b/ a',
  'find . -delete',
  'echo "$(touch a)"',
  `echo \\'; touch a; echo \\'`,
  `echo "\\"" ; touch a ; echo "\\""`,
  `ls #'\ntouch a #'`,
])('a reader may not run %j', (line) => expect(allows(aRole(), 'bash', line)).toBe(false));

test("a role with paths writes there and in the notes, and a move's both ends count", () => {
  const writer = aRole({ edit: true, paths: ['docs/', '**/*.md'] });
  const tried = [
    'docs/a/b.txt',
    'README.md',
    'src/x.md',
    '.context/PROGRESS.md',
    'docs2/a',
    'src/a.ts',
    '/etc/a.md',
  ];
  expect(tried.filter((path) => allows(writer, 'edit', path))).toEqual(tried.slice(0, 4));
  expect(allows(writer, 'edit', 'docs/a', 'src/a')).toBe(false);
});

test.each([
  '.hal/roles/a.md',
  '.opencode/agent/a.md',
  '.OpenCode/plugin/a.js',
  'opencode.json',
  '.git/config',
])('no role edits %s', (path) =>
  expect(allows(aRole({ edit: true, shell: 'any' }), 'edit', path)).toBe(false),
);

test("a confined role has a plugin's tool only if it names it", () => {
  const named = aRole({ permissions: [{ tool: 'db_*', pattern: '*', action: 'allow' }] });
  expect([aRole(), named, aRole({ edit: true })].map((role) => allows(role, 'db_query'))).toEqual([
    false,
    true,
    true,
  ]);
});

test('a reader may run the commands that its rules name, and no more', () => {
  const tester = aRole({ permissions: [{ tool: 'bash', pattern: 'npm test*', action: 'allow' }] });
  const tried = ['cd app && npm test | tail', 'npm test > a', 'npm test; rm a', 'npm test `rm a`', 'rm a'];
  expect(tried.filter((line) => allows(tester, 'bash', line))).toEqual(tried.slice(0, 1));
});

test("only a rule that names one of Hal's tools denies it", () => {
  const role = aRole({
    permissions: ['*', 'hal_plan'].map((tool) => ({ tool, pattern: '*', action: 'deny' })),
  });
  expect(['hal_plan', 'hal_delegate'].map((tool) => allows(role, tool))).toEqual([false, true]);
});

test.each(['.', '**/docs'])('the path %j takes in docs/a.md', (path) =>
  expect(allows(aRole({ edit: true, paths: [path] }), 'edit', 'docs/a.md')).toBe(true),
);
