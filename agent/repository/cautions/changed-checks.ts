// Finds the tests, scripts and config that a run changed, so that verify can run with the originals.
import { posix } from 'node:path';
import { type Comparison, type FileVersion, git, versionsIn } from '../git/index.js';
import { type DiffSides, diffSidesOf } from './diff-sides.js';
import { lostTests, TEST_FILE } from './lost-tests.js';
import { changedVerifyFiles, isConfigFile, isConfigKey, parsePackage } from './verify-files.js';

/** Tells checks from the source files that a verify command also names, as in `eslint src/a.js`. */
const CHECK_FILE =
  /check|test|spec\b|verif|valid|lint|expect|golden|\bci\b|(^|\/)(scripts?|tools?)\/|\.(ba|z)?sh$|(^|\/)(gradlew|mvnw)$/i;

/** The program that a command starts, directly or through an interpreter. */
const STARTED_PROGRAM =
  /^(?:\w+=\S*\s+)*(?:\S*\b(?:node|tsx|bun|deno run|python[\d.]*|ruby|perl|php|(?:ba|z)?sh)\s+(?:-\S+\s+)*)?(\S+)/;

/** Build files change in normal work too, so only their test setup counts. */
const BUILD_FILE =
  /(^|\/)(Cargo\.toml|pom\.xml|pyproject\.toml|setup\.cfg|CMakeLists\.txt|(GNUm|[Mm])akefile)$|\.(gradle(\.kts)?|mk)$/;

const RUST_TESTS = /^#\[cfg\(test\)\]\s*mod \w+ \{|^#\[(\w+::)?test\]/m;

/** A program that verify starts counts as a check, unless its output is piped into another. */
function isCheck(path: string, verify: string): boolean {
  const started = verify
    .split(/;|&&|\|\||\n/)
    .map((pipeline) =>
      posix.normalize(STARTED_PROGRAM.exec(pipeline.split('|').at(-1)?.trim() ?? '')?.[1] ?? ''),
    );
  return (
    CHECK_FILE.test(path) || TEST_FILE.test(path) || started.some((name) => `/${path}`.endsWith(`/${name}`))
  );
}

/** True if a test, lint or make recipe line was removed, or a line that skips tests was added. */
async function changesTestSetup(path: string, sides: DiffSides): Promise<boolean> {
  const [before, after] = [
    (await sides.before(path)).split(/\r?\n/),
    (await sides.after(path)).split(/\r?\n/),
  ];
  const gone = /akefile$|\.mk$/.test(path) ? /test|check|lint|^\t/i : /test|check|lint/i;
  return (
    before.some((line) => gone.test(line) && !after.includes(line)) ||
    after.some(
      (line) =>
        /skip|ignore|exclude|deselect|disable|addopts|testpaths|python_files|(test|enabled) *= *false/i.test(
          line,
        ) && !before.includes(line),
    )
  );
}

async function storeBlob(directory: string, text: string): Promise<FileVersion> {
  return `100644 ${await git(directory, ['hash-object', '-w', '--stdin'], { input: text })}`;
}

/** Rust tests end the file that they test, so this joins the new code with the old tests. */
async function withOldTests(directory: string, path: string, sides: DiffSides): Promise<FileVersion> {
  const [before, after] = [await sides.before(path), await sides.after(path)];
  const [oldStart, newStart] = [before.search(RUST_TESTS), after.search(RUST_TESTS)];
  return storeBlob(
    directory,
    `${newStart < 0 ? after : after.slice(0, newStart)}\n${before.slice(Math.max(0, oldStart))}\n`,
  );
}

/** The new package.json, for its dependencies, with the old scripts and tool config. */
async function withOldScripts(directory: string, path: string, sides: DiffSides): Promise<FileVersion> {
  const [before, after] = [parsePackage(await sides.before(path)), parsePackage(await sides.after(path))];
  const merged = Object.fromEntries([
    ...Object.entries(after).filter(([key]) => !isConfigKey(key)),
    ...Object.entries(before).filter(([key]) => isConfigKey(key)),
    ['scripts', { ...withoutPrePostScripts(before.scripts, after.scripts), ...before.scripts }],
  ]);
  return storeBlob(directory, JSON.stringify(merged, null, 2));
}

/** npm would run a new `pretest` along with the old `test`. */
function withoutPrePostScripts(
  old: Record<string, string>,
  scripts: Record<string, string>,
): Record<string, string> {
  return Object.fromEntries(
    Object.entries(scripts).filter(([name]) => !Object.hasOwn(old, name.replace(/^(pre|post)/, ''))),
  );
}

/** The original version of each check file that the run changed, by path. */
export async function originalCheckFiles(
  comparison: Comparison,
  verify: string | null,
): Promise<Map<string, FileVersion>> {
  if (verify === null) return new Map();
  const { directory, from } = comparison;
  const sides = await diffSidesOf(comparison);
  const [named, lost] = [await changedVerifyFiles(verify, sides), await lostTests(sides)];
  const paths = [...named, ...lost.map(({ path }) => path)];
  const found = await versionsIn(directory, from, paths);

  const originals = new Map<string, FileVersion>();
  for (const path of paths) {
    const version = found.get(path) ?? null;
    if (posix.basename(path) === 'package.json') {
      if (version !== null) originals.set(path, await withOldScripts(directory, path, sides));
    } else if (BUILD_FILE.test(path)) {
      if (version !== null && (await changesTestSetup(path, sides))) originals.set(path, version);
    } else if (isConfigFile(path)) originals.set(path, version);
    else if (path.endsWith('.rs') && !TEST_FILE.test(path) && !named.includes(path))
      originals.set(path, await withOldTests(directory, path, sides));
    // A check file that the run added is kept.
    else if (version !== null && (!named.includes(path) || isCheck(path, verify)))
      originals.set(path, version);
  }
  return originals;
}
