import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { attempt } from '../../../platform/attempt.js';
import type { DiffSides } from './diff-sides.js';

const MAX_SCRIPTS_READ = 50;

const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun)$/;
const SCRIPT = /(^|\/)[^./]+$|\.(ba|z)?sh$/;

/** Test and build tools, each with its config files. */
const CONFIG_FILES: [program: RegExp, files: RegExp][] = [
  [/^g?make$/, /^(GNUm|[Mm])akefile$|\.mk$/],
  [
    /^(jest|vitest|mocha|ava|playwright|cypress|karma)$/,
    /^(jest|vite(st)?|ava|playwright|cypress|karma)\.conf|^\.mocharc/,
  ],
  [/^(tsc|eslint)$/, /^tsconfig.*\.json$|^\.?eslint/],
  [/^(pytest|tox|nox)$/, /^(conftest\.py|pytest\.ini|tox\.ini|noxfile\.py|setup\.cfg|pyproject\.toml)$/],
  [/^gradlew?$/, /\.gradle(\.kts)?$/],
  [/^mvnw?$/, /^pom\.xml$/],
  [/^cargo$/, /^Cargo\.toml$/],
  [/^(cmake|ctest)$/, /^CMakeLists\.txt$/],
  [/^just$/, /^[Jj]ustfile$/],
  [/^(rake|rspec)$/, /^(Rakefile|\.rspec)$/],
];

const Package = z.looseObject({ scripts: z.record(z.string(), z.string()).default({}) });
type Package = z.infer<typeof Package>;

export function parsePackage(text: string): Package {
  return attempt(() => Package.parse(JSON.parse(text.trimStart()))) ?? { scripts: {} };
}

/** The words of a command, of the package scripts that it runs, and of the shell scripts that those name. */
async function wordsReachedBy(verify: string, sides: DiffSides): Promise<Set<string>> {
  const words = new Set<string>();
  const addWords = (text: string): void => {
    for (const word of text.match(/[^\s"'`;|&()<>=]+/g) ?? []) words.add(posix.normalize(word));
  };
  addWords(verify);

  const scripts = new Map(Object.entries(parsePackage(await sides.before('package.json')).scripts));
  let unread = MAX_SCRIPTS_READ;
  // Iteration also visits the words that the loop adds.
  for (const word of words) {
    if (word === 'make') addWords('Makefile');
    if (scripts.has(word) && usesPackageScripts(words))
      addWords(
        [`pre${word}`, word, `post${word}`].map((name) => `${name} ${scripts.get(name) ?? ''}`).join(' '),
      );

    const isScript = word === 'Makefile' || (/[./]/.test(word) && SCRIPT.test(word));
    if (isScript && unread-- > 0) addWords((await sides.before(word)).replace(/^\s*#.*/gm, ''));
  }
  return words;
}

function usesPackageScripts(words: Set<string>): boolean {
  return [...words].some((word) => PACKAGE_MANAGER.test(word));
}

/** Only the scripts and tool config in use count, as adding a dependency changes package.json too. */
async function changesPackage(path: string, words: Set<string>, sides: DiffSides): Promise<boolean> {
  const inUse = ({ scripts, ...settings }: Package): unknown[] => [
    Object.entries(scripts).filter(([name]) => words.has(name)),
    Object.entries(settings).filter(([key]) => words.has(key) && isConfigKey(key)),
  ];
  const [before, after] = await Promise.all([sides.before(path), sides.after(path)]);
  return !isDeepStrictEqual(inUse(parsePackage(before)), inUse(parsePackage(after)));
}

export function isConfigFile(path: string): boolean {
  return CONFIG_FILES.some(([, files]) => files.test(posix.basename(path)));
}

/** Whether a key of package.json holds a tool's config, such as `jest`. */
export function isConfigKey(key: string): boolean {
  return CONFIG_FILES.some(([program]) => program.test(key));
}

/** The changed files that decide what the verify command does, as far as its text shows. */
export async function changedVerifyFiles(verify: string, sides: DiffSides): Promise<string[]> {
  const words = await wordsReachedBy(verify, sides);
  const programs = [...words].map((word) => posix.basename(word));
  const settings = CONFIG_FILES.filter(([program]) => programs.some((name) => program.test(name)));

  async function affectsVerify(path: string): Promise<boolean> {
    const name = posix.basename(path);
    if (name === 'package.json') return usesPackageScripts(words) && changesPackage(path, words, sides);
    // The command may `cd` first.
    const isNamed = [...words].some(
      (word) => word === path || (words.has(posix.dirname(path)) && word === name),
    );
    return isNamed || settings.some(([, files]) => files.test(name));
  }

  const found: string[] = [];
  for (const path of new Set(sides.changes.flatMap(({ before, after }) => [before, after])))
    if (path !== null && (await affectsVerify(path))) found.push(path);
  return found;
}
