// Puts each change since the last look down to whoever could have made it.
import { join } from 'node:path';
import {
  applyChange,
  type Difference,
  hasCommit,
  isRegularFile,
  isWithin,
  objectOf,
  statOf,
} from '../workspace/index.js';
import type { Author, Ledger } from './ledger.js';
import { holdsPersonalContent } from './personal-content.js';
import { unstashedChanges } from './stashes.js';
import { isStored, type Survey } from './survey.js';

/** From and to, in milliseconds since 1970. */
export type Span = [number, number];

/** A file's time comes from a clock that may lag by a tick. */
const CLOCK_SLACK_MS = 50;

async function changesSinceLook(ledger: Ledger, survey: Survey): Promise<Map<string, Difference>> {
  const isComparable =
    ledger.head !== survey.head &&
    (ledger.head === null || (await hasCommit(survey.workspace.directory, ledger.head)));
  const found = new Map(isComparable ? await survey.since(ledger.head) : survey.uncommitted);
  const undone = await survey.versionsOf([...ledger.uncommitted.keys()].filter((path) => !found.has(path)));

  const changes = new Map<string, Difference>();
  for (const [path, { before, after }] of [...found, ...undone]) {
    const seen = ledger.uncommitted.has(path) ? (ledger.uncommitted.get(path) ?? null) : before;
    if (seen !== after) changes.set(path, { before: seen, after });
  }
  return changes;
}

/** A second change by a person extends their first, and what the run did in between stays the run's. */
async function bothChanges(
  survey: Survey,
  path: string,
  first: Difference,
  second: Difference,
): Promise<Difference> {
  const { directory } = survey.workspace;
  const without = await applyChange(directory, second.before, { before: first.after, after: first.before });
  if (without !== undefined) return { before: without, after: second.after };

  // The run has changed the same lines.
  const isCommitted = survey.uncommitted.get(path)?.before === second.before;
  const isGone =
    isStored(first.after) &&
    isStored(second.before) &&
    !(await holdsPersonalContent(directory, first, second.before));
  if (isCommitted || isGone) return second;
  return { before: first.before, after: (await applyChange(directory, first.after, second)) ?? second.after };
}

async function notePersons(ledger: Ledger, survey: Survey, path: string, change: Difference): Promise<void> {
  const earlier = ledger.foreign.get(path);
  if (earlier?.owner === 'person' && isRegularFile(earlier.after))
    ledger.originals.set(objectOf(earlier.after), path);
  const { before, after } = earlier ? await bothChanges(survey, path, earlier, change) : change;
  if (before === after) ledger.foreign.delete(path);
  else ledger.foreign.set(path, { owner: 'person', before, after });
}

/** A stashed change as one that follows what the person has changed in the file since. */
async function besidePersons(
  ledger: Ledger,
  survey: Survey,
  path: string,
  stashed: Difference,
): Promise<Difference> {
  const earlier = ledger.foreign.get(path);
  const after = earlier && (await applyChange(survey.workspace.directory, earlier.after, stashed));
  return earlier && after !== undefined ? { before: earlier.after, after } : stashed;
}

/** For a time in which no turn and no job was at work in the project's own directory. */
export async function attributeToPerson(ledger: Ledger, survey: Survey): Promise<void> {
  const changes = await changesSinceLook(ledger, survey);
  const hasHeadMoved = ledger.head !== survey.head;
  for (const [path, change] of changes) await notePersons(ledger, survey, path, change);

  // What they have committed, stashed or discarded is not uncommitted any more.
  for (const [path, { owner }] of ledger.foreign) {
    if (owner !== 'person' || !(hasHeadMoved || changes.has(path))) continue;
    const now = survey.uncommitted.get(path);
    if (!now) ledger.foreign.delete(path);
    else if (hasHeadMoved) ledger.foreign.set(path, { owner, ...now });
  }
}

/**
 * For a time in which a turn or a job was at work. No tool ran in the `idle` spans, so a file that was last written in
 * one is a person's. Gives whether the author has changed any file.
 */
export async function attributeTo(
  author: Author,
  ledger: Ledger,
  survey: Survey,
  idle: Span[],
): Promise<boolean> {
  const changes = await changesSinceLook(ledger, survey);
  for (const [path, stashed] of await unstashedChanges(ledger, survey, changes))
    await notePersons(ledger, survey, path, await besidePersons(ledger, survey, path, stashed));

  let hasWritten = false;
  for (const [path, change] of changes) {
    const writtenAt = statOf(join(survey.workspace.directory, path))?.ctimeMs ?? Infinity;
    // An ignored file has come into view, through a new .gitignore or `git add --force`.
    const wasThere =
      change.before === null &&
      writtenAt <= ledger.beganAt &&
      ledger.ignored.some((top) => isWithin(path, top));
    if (wasThere || idle.some(([from, to]) => writtenAt > from && writtenAt < to - CLOCK_SLACK_MS)) {
      await notePersons(ledger, survey, path, change);
      continue;
    }

    hasWritten = true;
    if (ledger.foreign.get(path)?.owner === 'person') continue;
    if (author === 'run' || !survey.uncommitted.has(path)) ledger.foreign.delete(path);
    else {
      const before = ledger.foreign.has(path) ? (ledger.foreign.get(path)?.before ?? null) : change.before;
      ledger.foreign.set(path, { owner: author, before, after: change.after });
    }
  }
  return hasWritten;
}
