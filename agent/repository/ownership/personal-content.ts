// Detects a person's uncommitted content in files and commits, and restores what a session destroyed.
import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import {
  applyChange,
  bytesOf,
  type FileVersion,
  git,
  isRegularFile,
  objectOf,
  parseRaw,
  RAW_FORMAT,
  ScratchIndex,
  SUBMODULE_MODE,
  type VersionChange,
} from '../git/index.js';
import { type PersonalCommits, recordPersonalCommits } from '../remotes/index.js';
import { changesOfPerson, type OwnershipRecord } from './record.js';
import { isStored, type TreeScan } from './tree-scan.js';

/** Smaller files match others by chance. */
const MIN_MATCH_BYTES = 8;

/** Each file that is compared line by line costs a process. */
const MAX_COMPARED = 50;
/** Two files are edited copies if they share this fraction of the shorter one's lines. */
const COPIED_SHARE = 0.8;

/** The lines with more than whitespace and punctuation. */
function linesOf(bytes: Buffer): Set<string> {
  return new Set(
    bytes
      .toString('latin1')
      .split('\n')
      .map((line) => line.trim())
      .filter((line) => /[^\s\p{P}]/u.test(line)),
  );
}

/** For each line that the person's change has added, whether a version has it. Undefined if the file is binary. */
async function findAddedLines(
  directory: string,
  change: VersionChange,
  version: FileVersion,
): Promise<boolean[] | undefined> {
  const [before, after, own] = await Promise.all([
    bytesOf(directory, change.before),
    bytesOf(directory, change.after),
    bytesOf(directory, version),
  ]);
  if (after.includes(0)) return undefined;
  const [old, found] = [linesOf(before), linesOf(own)];
  return [...linesOf(after)].flatMap((line) => (old.has(line) ? [] : found.has(line)));
}

/** Whether a version has any line that the person's change added. True if that cannot be determined. */
export async function holdsPersonalContent(
  directory: string,
  change: VersionChange,
  version: FileVersion,
): Promise<boolean> {
  if (version === null || change.after === null || version === change.before) return false;
  if (version === change.after || !isRegularFile(change.after)) return true;
  return (await findAddedLines(directory, change, version))?.includes(true) ?? true;
}

/** Returns a lookup from a file version to the person's file that it is an exact copy of. */
export function originalFinder(
  directory: string,
  record: OwnershipRecord,
): (version: FileVersion) => Promise<string | undefined> {
  const paths = new Map(record.originals);
  for (const [path, { after }] of changesOfPerson(record))
    if (isRegularFile(after)) paths.set(objectOf(after), path);
  return async (version) => {
    const path = isRegularFile(version) ? paths.get(objectOf(version)) : undefined;
    return path !== undefined && (await bytesOf(directory, version)).length >= MIN_MATCH_BYTES
      ? path
      : undefined;
  };
}

/** Returns a lookup from a new file to the person's file that it resembles. Past `MAX_COMPARED`, names must match. */
export function editedCopyFinder(
  directory: string,
  record: OwnershipRecord,
): (path: string, version: FileVersion) => Promise<string | undefined> {
  const changes = changesOfPerson(record).filter(([, { after }]) => isRegularFile(after));
  const known = new Map<FileVersion, Set<string>>();
  let unnamed = changes.length > MAX_COMPARED ? 0 : MAX_COMPARED;

  return async (path, version) => {
    const namesakes = changes.filter(([other]) => basename(other) === basename(path)).slice(0, MAX_COMPARED);
    const candidates = unnamed-- > 0 ? changes : namesakes;
    if (candidates.length === 0) return undefined;

    const found = linesOf(await bytesOf(directory, version));
    for (const [source, change] of candidates) {
      const lines = known.get(change.after) ?? linesOf(await bytesOf(directory, change.after));
      known.set(change.after, lines);
      const shared = [...lines].filter((line) => found.has(line));
      const isAlike =
        shared.length >= Math.min(lines.size, found.size) * COPIED_SHARE &&
        shared.join('').length >= MIN_MATCH_BYTES;
      if (isAlike && (await holdsPersonalContent(directory, change, version))) return source;
    }
    return undefined;
  };
}

/** Records which commits between the last scan and `head` hold a person's content. */
export async function findPersonalCommits(
  directory: string,
  record: OwnershipRecord,
  head: string | null,
): Promise<void> {
  const personal = new Map(changesOfPerson(record));
  if (personal.size + record.originals.size === 0 || head === null || head === record.head) return;

  const range = [head, ...(record.head === null ? [] : [`^${record.head}`])];
  const input = `${await git(directory, ['rev-list', '--ignore-missing', ...range, '--'])}\n`;
  const listing = await git(directory, ['diff-tree', '--stdin', '--root', '-m', ...RAW_FORMAT], { input });
  const originalOf = originalFinder(directory, record);
  const editedCopyOf = editedCopyFinder(directory, record);
  const found: PersonalCommits = {};

  for (const [, commit = '', changes = ''] of listing.matchAll(/([\da-f]{40,})\0((?::[^\0]+\0[^\0]+\0)+)/g)) {
    for (const [path, { before, after }] of parseRaw(changes)) {
      const change = personal.get(path);
      const source =
        change && (await holdsPersonalContent(directory, change, after))
          ? path
          : ((await originalOf(after)) ?? (before === null ? await editedCopyOf(path, after) : undefined));
      if (source !== undefined) (found[commit] ??= []).push(source);
    }
  }
  await recordPersonalCommits(directory, found);
}

/** Reapplies a change, even one that `git checkout .` undid in part. Undefined if that would lose a line of the run's. */
async function reapplyChange(
  directory: string,
  now: string,
  change: VersionChange,
): Promise<FileVersion | undefined> {
  const merged = await applyChange(directory, now, change);
  if (merged !== undefined || !(await holdsPersonalContent(directory, change, now))) return merged;

  const forced =
    change.before === null ? change.after : await applyChange(directory, now, change, { force: true });
  if (forced === undefined) return undefined;
  const exactLines = async (version: FileVersion): Promise<string[]> =>
    (await bytesOf(directory, version)).toString('latin1').split('\n');
  const kept = new Set([...(await exactLines(forced)), ...(await exactLines(change.before))]);
  return (await exactLines(now)).every((line) => kept.has(line)) ? forced : undefined;
}

/**
 * Reapplies a person's changes that a `git reset`, `stash` or `clean` undid. Where the run's own lines are in the way,
 * it returns the person's version as `overwritten`.
 */
export async function restorePersonalChanges(
  record: OwnershipRecord,
  scan: TreeScan,
): Promise<{ restored: string[]; overwritten: [string, FileVersion][] }> {
  const { workspace } = scan;
  const changes = changesOfPerson(record).filter(
    ([, { after }]) => isStored(after) && !after?.startsWith(SUBMODULE_MODE),
  );
  const versions = await scan.versionsOf(changes.map(([path]) => path));

  const restored = new Map<string, FileVersion>();
  const overwritten: [string, FileVersion][] = [];
  for (const [path, change] of changes) {
    const now = versions.get(path)?.after ?? null;
    const wanted = now === null ? change.after : await reapplyChange(workspace.directory, now, change);
    if (wanted !== undefined && wanted !== now) restored.set(path, wanted);
    if (
      wanted === undefined &&
      ((await findAddedLines(workspace.directory, change, now))?.includes(false) ?? true)
    )
      overwritten.push([path, change.after]);
  }
  if (restored.size === 0) return { restored: [], overwritten };

  for (const [path, version] of restored) if (version === null) await rm(join(workspace.directory, path));
  await ScratchIndex.empty(workspace, async (index) => {
    await index.put(restored);
    await index.checkOutAll();
  });
  return { restored: [...restored.keys()], overwritten };
}
