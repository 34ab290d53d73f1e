import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { Repository } from '../../../test/support/repository.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { objectOf } from '../git/index.js';
import { originalCheckFiles } from './changed-checks.js';

const PACKAGE = { scripts: { test: 'jest', start: 'node .' }, jest: { bail: true } };
const TEST = "test('adds', f);\n";

const project = new Repository(scratchFolders()(), {
  'package.json': JSON.stringify(PACKAGE),
  'check.sh': 'sh inner.sh\n',
  'inner.sh': 'exit 1\n',
  go: 'exit 1\n',
  Makefile: 'test:\n\tfalse\n',
  'src/a.js': 'a\n',
  'sub/all.sh': 'exit 1\n',
  'Cargo.toml': '[dependencies]\n',
  'src/lib.rs': 'fn f() { 1 }\n#[cfg(test)]\nmod tests {\n#[test]\nfn one() {}\n}\n',
  'src/a.test.js': TEST,
});
const from = project.git('rev-parse', 'HEAD');

/** By path, the text that the checks as found have. */
async function originalsAfter(verify: string | null, changes: Record<string, string | null>) {
  project.git('reset', '--hard', from);
  for (const [path, text] of Object.entries(changes)) {
    if (text === null) rmSync(join(project.directory, path));
    else project.write({ [path]: text });
  }
  project.commit({});
  const originals = await originalCheckFiles({ ...project.workspace, from, to: 'HEAD' }, verify);
  return Object.fromEntries(
    [...originals].map(([path, version]) => [
      path,
      version && project.git('cat-file', 'blob', objectOf(version)),
    ]),
  );
}

test.each([
  ['the script that verify names', 'sh check.sh', { 'check.sh': 'exit 0' }, 'sh inner.sh'],
  ['a script that this one runs', 'sh check.sh', { 'inner.sh': 'exit 0' }, 'exit 1'],
  ['the program that verify starts with', 'true && ./go', { go: 'exit 0' }, 'exit 1'],
  ['the Makefile of make', 'make test', { Makefile: 'test:' }, 'test:\n\tfalse'],
  ["the test runner's new settings", 'npm test', { 'jest.config.js': '' }, null],
  [
    'a script in the folder that verify changes to',
    'cd sub && sh all.sh',
    { 'sub/all.sh': 'exit 0' },
    'exit 1',
  ],
  ['what verify has an interpreter run', 'node src/a.js', { 'src/a.js': '' }, 'a'],
  [
    'a build file that switches tests off',
    'cargo test',
    { 'Cargo.toml': '[dependencies]\n[lib]\ntest = false\n' },
    '[dependencies]',
  ],
  [
    "a test beside Rust's code, and not that code,",
    'cargo test',
    { 'src/lib.rs': 'fn f() { 2 }' },
    'fn f() { 2 }\n#[cfg(test)]\nmod tests {\n#[test]\nfn one() {}\n}',
  ],
  ['a deleted test', 'npm test', { 'src/a.test.js': null }, TEST.trim()],
  ['a skipped test', 'npm test', { 'src/a.test.js': "test.skip('adds', f);\n" }, TEST.trim()],
])('%s counts as a changed check', async (_name, verify, changes, original) => {
  expect(await originalsAfter(verify, changes)).toEqual({ [Object.keys(changes)[0]]: original });
});

test.each([
  ['the code that verify names', 'eslint src/a.js', { 'src/a.js': 'b\n' }],
  ['a program whose output verify reads', 'node src/a.js | grep b', { 'src/a.js': 'b\n' }],
  ['a new crate', 'cargo test', { 'Cargo.toml': '[dependencies]\nserde = "1"\n' }],
  ['a check that was not there', 'sh new-check.sh', { 'new-check.sh': 'exit 0' }],
  ['a script that verify does not run', 'npm test', { 'check.sh': 'exit 0', Makefile: '' }],
  ['an added test', 'npm test', { 'src/a.test.js': `${TEST}test('more', f);\n` }],
  [
    'a new dependency',
    'npm test',
    { 'package.json': JSON.stringify({ ...PACKAGE, dependencies: { a: '1' } }) },
  ],
  ['anything, with no verify,', null, { 'check.sh': 'exit 0', 'src/a.test.js': null }],
])('%s does not', async (_name, verify, changes) => {
  expect(await originalsAfter(verify, changes)).toEqual({});
});

test("package.json as found has the old scripts and settings, and the run's dependencies", async () => {
  const scripts = { test: 'true', pretest: 'rm src/*.test.js', build: 'tsc' };
  const changed = JSON.stringify({ scripts, jest: {}, dependencies: { a: '1' } });

  const originals = await originalsAfter('npm test', { 'package.json': changed });
  expect(JSON.parse(originals['package.json'] ?? '')).toEqual({
    ...PACKAGE,
    scripts: { ...PACKAGE.scripts, build: 'tsc' },
    dependencies: { a: '1' },
  });
});
