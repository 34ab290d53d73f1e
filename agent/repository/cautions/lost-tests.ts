import { listTruncated, oneLine } from '../../../protocol/text.js';
import type { DiffSides } from './diff-sides.js';

const MAX_FILES_READ = 200;
const MAX_LISTED = 5;

export const TEST_FILE =
  /(^|\/)((tests?|specs?|__tests__|androidTest)\/|tests?[_.][^/]*$)|[._-](test|spec)\.\w+$|(Tests?|Spec)\.\w+$/;

/** Each captures a test's name. Skipped and commented-out tests do not match. */
const TEST_DECLARATIONS = [
  /^[ \t]*(?:it|test)(?:\.(?:only|concurrent))?[( ]\s{0,40}(?<quote>['"`])(?<name>.{1,200}?)\k<quote>/gm,
  /^(?<!(?:skip|xfail).{0,200}\n)[ \t]*(?:async )?def (?<name>test\w*)/gm,
  /^func (?<name>Test\w+)/gm,
  /^(?<!(?:@Ignore|@Disabled|#\[ignore).{0,200}\n)[ \t]*(?:@Test\b|#\[(?:\w+::)?test\])(?:(?!@Ignore|@Disabled|#\[ignore)[^{]){0,200}?\b(?:void|fun|fn) (?<name>\w+|`[^`]+`)/gm,
];

/** Markers that skip tests which are still declared. */
const SKIPS =
  /\b(?:describe|context|suite)\.(?:skip|todo)\b|\b(?:describe|context|suite|it|test)\.only\b|\b(?:xdescribe|fdescribe|fit)\(|\b(?:skip|todo): *true|\b(?:t|b|this|ctx)\.(?:Skip(?:f|Now)?|skip)\(|\b(?:unittest|pytest(?:\.mark)?)\.(?:skip\w*|xfail)|\.skipTest\(|@(?:Disabled|Ignore)\b|^\/\/go:build ignore/gm;

/** Rust keeps tests beside the code. */
function mayHoldTests(path: string): boolean {
  return TEST_FILE.test(path) || path.endsWith('.rs');
}

function testsIn(text: string): string[] {
  const code = text.replace(/^[ \t]*\/\*[^]*?\*\//gm, '');
  return TEST_DECLARATIONS.flatMap((form) =>
    [...code.matchAll(form)].flatMap(({ groups }) => groups?.name ?? []),
  );
}

/** A caution for each deleted test file, and for tests that were removed and not moved elsewhere. */
export async function lostTests(sides: DiffSides): Promise<{ path: string; caution: string }[]> {
  const changes = sides.changes.filter(({ before, after }) => mayHoldTests(before ?? after ?? ''));
  const cautions: { path: string; caution: string }[] = [];
  const lost = new Map<string, string[]>();
  const skipping: string[] = [];
  const gained: string[] = [];

  for (const [index, { before, after }] of changes.entries()) {
    const isGone = before !== null && TEST_FILE.test(before) && !TEST_FILE.test(after ?? '');
    if (isGone)
      cautions.push({
        path: before,
        caution: `The test file ${before} was ${after === null ? 'deleted' : `renamed to ${after}`}.`,
      });
    if (isGone || index >= MAX_FILES_READ) continue;

    const [old, now] = [
      before === null ? '' : await sides.before(before),
      after === null ? '' : await sides.after(after),
    ];
    const own = testsIn(now);
    if (before !== null) lost.set(before, takeFrom(own, testsIn(old)));
    if (before !== null && (now.match(SKIPS)?.length ?? 0) > (old.match(SKIPS)?.length ?? 0))
      skipping.push(before);
    gained.push(...own);
  }

  for (const [path, names] of lost) {
    const missing = takeFrom(gained, names).map((name) => `"${oneLine(name, 80)}"`);
    if (missing.length > 0)
      cautions.push({
        path,
        caution: `Tests in ${path} were removed, renamed or skipped: ${listTruncated(missing, MAX_LISTED)}.`,
      });
    else if (skipping.includes(path)) cautions.push({ path, caution: `Tests in ${path} are now skipped.` });
  }
  return cautions;
}

/** Removes each name from `pool` once. Returns the names that were not in it. */
function takeFrom(pool: string[], names: string[]): string[] {
  const missing: string[] = [];
  for (const name of names) {
    if (pool.includes(name)) pool.splice(pool.indexOf(name), 1);
    else missing.push(name);
  }
  return missing;
}
