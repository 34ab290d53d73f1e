import { listSome, oneLine } from '../../../protocol/text.js';
import type { Sides } from './sides.js';

const MOST_READ = 200;
const MOST_NAMED = 5;

export const TEST_FILE =
  /(^|\/)((tests?|specs?|__tests__|androidTest)\/|tests?[_.][^/]*$)|[._-](test|spec)\.\w+$|(Tests?|Spec)\.\w+$/;

/** Each gives a test's name. One that is skipped or commented out does not match. */
const DECLARATIONS = [
  /^[ \t]*(?:it|test)(?:\.(?:only|concurrent))?[( ]\s{0,40}(?<quote>['"`])(?<name>.{1,200}?)\k<quote>/gm,
  /^(?<!(?:skip|xfail).{0,200}\n)[ \t]*(?:async )?def (?<name>test\w*)/gm,
  /^func (?<name>Test\w+)/gm,
  /^(?<!(?:@Ignore|@Disabled|#\[ignore).{0,200}\n)[ \t]*(?:@Test\b|#\[(?:\w+::)?test\])(?:(?!@Ignore|@Disabled|#\[ignore)[^{]){0,200}?\b(?:void|fun|fn) (?<name>\w+|`[^`]+`)/gm,
];

/** Rust keeps tests beside the code. */
function mayHoldTests(path: string): boolean {
  return TEST_FILE.test(path) || path.endsWith('.rs');
}

function testsIn(text: string): string[] {
  return DECLARATIONS.flatMap((form) => [...text.matchAll(form)].flatMap(({ groups }) => groups?.name ?? []));
}

/** A sentence for each test file that is gone, and for each that has lost tests which no other has gained. */
export async function lostTests(sides: Sides): Promise<{ path: string; caution: string }[]> {
  const changes = sides.changes.filter(({ before, after }) => mayHoldTests(before ?? after ?? ''));
  const cautions: { path: string; caution: string }[] = [];
  const had = new Map<string, string[]>();
  const remaining = new Set<string>();

  for (const [index, { before, after }] of changes.entries()) {
    const isGone = before !== null && TEST_FILE.test(before) && !TEST_FILE.test(after ?? '');
    if (isGone)
      cautions.push({
        path: before,
        caution: `The test file ${before} was ${after === null ? 'deleted' : `renamed to ${after}`}.`,
      });
    if (isGone || index >= MOST_READ) continue;

    if (before !== null) had.set(before, testsIn(await sides.before(before)));
    if (after !== null) for (const name of testsIn(await sides.after(after))) remaining.add(name);
  }

  for (const [path, names] of had) {
    const lost = names.filter((name) => !remaining.has(name)).map((name) => `"${oneLine(name, 80)}"`);
    if (lost.length > 0)
      cautions.push({
        path,
        caution: `Tests in ${path} were removed, renamed or skipped: ${listSome(lost, MOST_NAMED)}.`,
      });
  }
  return cautions;
}
