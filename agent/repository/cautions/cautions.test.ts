import { expect, test } from '@jest/globals';
import type { DiffSides } from './diff-sides.js';
import { lostTests } from './lost-tests.js';
import { changedVerifyFiles } from './verify-files.js';

type Files = Record<string, string>;

/** Null deletes a file. */
function sidesOf(before: Files, changed: Record<string, string | null>): DiffSides {
  return {
    changes: Object.entries(changed).map(([path, text]) => ({
      before: path in before ? path : null,
      after: text === null ? null : path,
    })),
    before: async (path) => before[path] ?? '',
    after: async (path) => (path in changed ? changed[path] : before[path]) ?? '',
  };
}

const manifest = (test: string, more = {}) =>
  JSON.stringify({ scripts: { test, unit: 'jest', docs: 'typedoc' }, ...more });
const NPM = { 'package.json': manifest('npm run unit && ./ci/lint.sh'), 'ci/lint.sh': 'sh ci/inner.sh' };

test.each<[string, Files, Files, string[]]>([
  ['npm test', NPM, { 'package.json': manifest('true') }, ['package.json']],
  [
    'npm test',
    NPM,
    { 'package.json': manifest('npm run unit && ./ci/lint.sh', { dependencies: { a: '1' } }) },
    [],
  ],
  [
    'npm test',
    NPM,
    { 'ci/inner.sh': '', 'jest.config.js': '', 'src/a.js': '' },
    ['ci/inner.sh', 'jest.config.js'],
  ],
  [
    'make check',
    { Makefile: 'check:\n\tpytest' },
    { Makefile: '', 'a/conftest.py': '', 'a/b.py': '' },
    ['Makefile', 'a/conftest.py'],
  ],
  [
    './gradlew test',
    {},
    { gradlew: '', 'app/build.gradle.kts': '', 'package.json': '{}' },
    ['gradlew', 'app/build.gradle.kts'],
  ],
])('`%s` depends on what it runs (%#)', async (verify, before, changed, expected) => {
  expect(await changedVerifyFiles(verify, sidesOf(before, changed))).toEqual(expected);
});

test.each([
  ['a.test.ts', "test('adds', f)", "test.skip('adds', f)"],
  ['spec/a.js', 'it("adds", f)', '// it("adds", f)'],
  ['test_a.py', 'def test_adds():', '@pytest.mark.skip\ndef test_adds():'],
  ['a_test.go', 'func TestAdds(t)', ''],
  ['ATest.kt', '@Test\nfun adds() {}', '@Test\n@Ignore\nfun adds() {}'],
  ['src/a.rs', '#[test]\nfn adds() {}', '#[ignore]\n#[test]\nfn adds() {}'],
])('a test that is lost from %s is named', async (path, before, after) => {
  expect(await lostTests(sidesOf({ [path]: before }, { [path]: after }))).toEqual([
    { path, caution: expect.stringMatching(/skipped: "\w*adds"/i) },
  ]);
  expect(await lostTests(sidesOf({ [path]: before }, { [path]: `${before}\nmore` }))).toEqual([]);
});

test.each([
  [
    'a.test.ts',
    "describe('all', () => {\n  it('adds', f);",
    "describe.skip('all', () => {\n  it('adds', f);",
  ],
  ['a.test.ts', "it('adds', f);\nit('b', f);", "it('adds', f);\nit.only('b', f);"],
  ['a.test.ts', "it('adds', f);", "it('adds', { skip: true }, f);"],
  ['a.test.ts', "it('adds', f);", "/*\nit('adds', f);\n*/"],
  ['a.test.ts', "it('adds', f);\nit('adds', g);", "it('adds', f);"],
  ['a_test.go', 'func TestAdds(t) {', 'func TestAdds(t) {\n\tt.Skip()'],
  ['test_a.py', 'class A:\n  def test_adds():', '@unittest.skip("x")\nclass A:\n  def test_adds():'],
])('a test in %s that is left out in another way is named too (%#)', async (path, before, after) => {
  expect(await lostTests(sidesOf({ [path]: before }, { [path]: after }))).toMatchObject([{ path }]);
});

test('a deleted test file is named, but not another file, or a test that has moved', async () => {
  const before = { 'a.test.js': '', 'b.test.js': "test('moves', f)", 'latest.js': '' };
  const changed = { 'a.test.js': null, 'b.test.js': '', 'c.test.js': "test('moves', f)", 'latest.js': null };
  expect(await lostTests(sidesOf(before, changed))).toEqual([
    { path: 'a.test.js', caution: 'The test file a.test.js was deleted.' },
  ]);
});
