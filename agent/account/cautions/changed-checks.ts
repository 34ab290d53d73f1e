// The checks as a run found them, for those that it has changed.
import { posix } from 'node:path';
import { type Comparison, git, type Version, versionsIn } from '../../workspace/index.js';
import { lostTests, TEST_FILE } from './lost-tests.js';
import { type Sides, sidesOf } from './sides.js';
import { changedVerifyFiles, isSettingsFile, isSettingsKey, packageFrom } from './verify-files.js';

/** The verify command also names what it checks, as in `eslint src/a.js`, and that is the run's to change. */
const CHECKS =
  /check|test|spec\b|verif|valid|lint|expect|golden|\bci\b|(^|\/)(scripts?|tools?)\/|\.(ba|z)?sh$|(^|\/)(gradlew|mvnw)$/i;

/** A shell script or a program that the command starts with is a check whatever its name. */
function isCheck(path: string, verify: string): boolean {
  const commands = verify
    .split(/[;&|\n]+/)
    .map((command) => posix.normalize(command.trim().split(/\s/)[0] ?? ''));
  return CHECKS.test(path) || TEST_FILE.test(path) || commands.includes(path);
}

/** The run's own, such as its new dependencies, with the scripts and the settings that it found. */
async function withOldScripts(directory: string, path: string, sides: Sides): Promise<Version> {
  const [before, after] = [packageFrom(await sides.before(path)), packageFrom(await sides.after(path))];
  const merged = Object.fromEntries([
    ...Object.entries(after).filter(([key]) => !isSettingsKey(key)),
    ...Object.entries(before).filter(([key]) => isSettingsKey(key)),
    ['scripts', { ...withoutHooksOf(before.scripts, after.scripts), ...before.scripts }],
  ]);
  return `100644 ${await git(directory, ['hash-object', '-w', '--stdin'], { input: JSON.stringify(merged, null, 2) })}`;
}

/** npm runs a new `pretest` with the old `test`. */
function withoutHooksOf(
  old: Record<string, string>,
  scripts: Record<string, string>,
): Record<string, string> {
  return Object.fromEntries(
    Object.entries(scripts).filter(([name]) => !Object.hasOwn(old, name.replace(/^(pre|post)/, ''))),
  );
}

/** By path, the version that makes the checks those that the run found. Empty if it has not changed them. */
export async function changedChecks(
  comparison: Comparison,
  verify: string | null,
): Promise<Map<string, Version>> {
  if (verify === null) return new Map();
  const { directory, from } = comparison;
  const sides = await sidesOf(comparison);
  const [named, lost] = [await changedVerifyFiles(verify, sides), await lostTests(sides)];
  const paths = [...named, ...lost.map(({ path }) => path)];
  const found = await versionsIn(directory, from, paths);

  const originals = new Map<string, Version>();
  for (const path of paths) {
    const version = found.get(path) ?? null;
    if (posix.basename(path) === 'package.json') {
      if (version !== null) originals.set(path, await withOldScripts(directory, path, sides));
    } else if (isSettingsFile(path)) originals.set(path, version);
    // A check that was not there is the run's to write.
    else if (version !== null && (!named.includes(path) || isCheck(path, verify)))
      originals.set(path, version);
  }
  return originals;
}
