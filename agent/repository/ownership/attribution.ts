// Attributes each change since the last scan to a person, the run, `setup` or verify.
import { join } from 'node:path';
import {
  applyChange,
  hasCommit,
  isRegularFile,
  isWithin,
  objectOf,
  statOf,
  type VersionChange,
} from '../git/index.js';
import { holdsPersonalContent } from './personal-content.js';
import type { Author, OwnershipRecord } from './record.js';
import { unstashedChanges } from './stashes.js';
import { isStored, type TreeScan } from './tree-scan.js';

/** From and to, in milliseconds since 1970. */
export type TimeSpan = [number, number];

/** The end of a span that has none yet. Unlike `Infinity`, it can be stored. */
export const OPEN_END = Number.MAX_SAFE_INTEGER;

/** File timestamps may lag the clock by a tick. */
const CLOCK_SLACK_MS = 50;

async function changesSinceScan(
  record: OwnershipRecord,
  scan: TreeScan,
): Promise<Map<string, VersionChange>> {
  const isComparable =
    record.head !== scan.head &&
    (record.head === null || (await hasCommit(scan.workspace.directory, record.head)));
  const found = new Map(isComparable ? await scan.diffFrom(record.head) : scan.uncommitted);
  const undone = await scan.versionsOf([...record.uncommitted.keys()].filter((path) => !found.has(path)));

  const changes = new Map<string, VersionChange>();
  for (const [path, { before, after }] of [...found, ...undone]) {
    const seen = record.uncommitted.has(path) ? (record.uncommitted.get(path) ?? null) : before;
    if (seen !== after) changes.set(path, { before: seen, after });
  }
  return changes;
}

/** Combines two changes that a person made to a file, leaving out the run's edits in between. */
async function combineChanges(
  scan: TreeScan,
  path: string,
  first: VersionChange,
  second: VersionChange,
): Promise<VersionChange> {
  const { directory } = scan.workspace;
  const without = await applyChange(directory, second.before, { before: first.after, after: first.before });
  if (without !== undefined) return { before: without, after: second.after };

  // The run has changed the same lines.
  const isCommitted = scan.uncommitted.get(path)?.before === second.before;
  const isGone =
    isStored(first.after) &&
    isStored(second.before) &&
    !(await holdsPersonalContent(directory, first, second.before));
  if (isCommitted || isGone) return second;
  return { before: first.before, after: (await applyChange(directory, first.after, second)) ?? second.after };
}

async function recordPersonalChange(
  record: OwnershipRecord,
  scan: TreeScan,
  path: string,
  change: VersionChange,
): Promise<void> {
  const earlier = record.foreign.get(path);
  if (earlier?.owner === 'person' && isRegularFile(earlier.after))
    record.originals.set(objectOf(earlier.after), path);
  const { before, after } = earlier ? await combineChanges(scan, path, earlier, change) : change;
  if (before === after) record.foreign.delete(path);
  else record.foreign.set(path, { owner: 'person', before, after });
}

/** Reapplies a stashed change on top of the person's later edits to the file. */
async function rebaseStashed(
  record: OwnershipRecord,
  scan: TreeScan,
  path: string,
  stashed: VersionChange,
): Promise<VersionChange> {
  const earlier = record.foreign.get(path);
  const after = earlier && (await applyChange(scan.workspace.directory, earlier.after, stashed));
  return earlier && after !== undefined ? { before: earlier.after, after } : stashed;
}

/** Attributes all changes to the person, as no turn or job was running in the checkout. */
export async function attributeToPerson(record: OwnershipRecord, scan: TreeScan): Promise<void> {
  const changes = await changesSinceScan(record, scan);
  const hasHeadMoved = record.head !== scan.head;
  for (const [path, change] of changes) await recordPersonalChange(record, scan, path, change);

  // Forget the changes that the person has since committed, stashed or discarded.
  for (const [path, { owner }] of record.foreign) {
    if (owner !== 'person' || !(hasHeadMoved || changes.has(path))) continue;
    const now = scan.uncommitted.get(path);
    if (!now) record.foreign.delete(path);
    else if (hasHeadMoved) record.foreign.set(path, { owner, ...now });
  }
}

/**
 * Attributes changes to `author`, except files last written in an `idle` span, when no tool ran: those are a person's.
 * Returns whether `author` changed any file.
 */
export async function attributeTo(
  author: Author,
  record: OwnershipRecord,
  scan: TreeScan,
  idle: TimeSpan[],
): Promise<boolean> {
  const changes = await changesSinceScan(record, scan);
  for (const [path, stashed] of await unstashedChanges(record, scan, changes))
    await recordPersonalChange(record, scan, path, await rebaseStashed(record, scan, path, stashed));

  let hasWritten = false;
  for (const [path, change] of changes) {
    const writtenAt = statOf(join(scan.workspace.directory, path))?.ctimeMs ?? Infinity;
    // An ignored file became visible, through a new .gitignore or `git add --force`.
    const wasThere =
      change.before === null &&
      writtenAt <= record.beganAt &&
      record.ignored.some((top) => isWithin(path, top));
    if (wasThere || idle.some(([from, to]) => writtenAt > from && writtenAt < to - CLOCK_SLACK_MS)) {
      await recordPersonalChange(record, scan, path, change);
      continue;
    }

    hasWritten = true;
    if (record.foreign.get(path)?.owner === 'person') continue;
    if (author === 'run' || !scan.uncommitted.has(path)) record.foreign.delete(path);
    else {
      const before = record.foreign.has(path) ? (record.foreign.get(path)?.before ?? null) : change.before;
      record.foreign.set(path, { owner: author, before, after: change.after });
    }
  }
  return hasWritten;
}
