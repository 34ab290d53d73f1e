// Classifies a checkout's uncommitted changes: the run's own, and all others.
import { applyChange, type FileVersion, type Skipped } from '../git/index.js';
import { hasSecretName } from '../remotes/index.js';
import { editedCopyFinder, holdsPersonalContent, originalFinder } from './personal-content.js';
import type { ForeignChange, OwnershipRecord } from './record.js';
import { isStored, type TreeScan } from './tree-scan.js';

export interface RunFiles {
  head: string | null;
  /** The working tree. */
  tree: string;
  /** The run's uncommitted changes, to apply on top of HEAD. */
  own: Map<string, FileVersion>;
  /** The versions to put into `tree` to remove everything that is not the run's work. */
  overrides: Map<string, FileVersion>;
  /** The paths with a person's uncommitted changes. */
  personal: string[];
  /** Where the run's edits cannot be separated from a person's. Neither `own` nor `overrides` has the run's change. */
  mixed: string[];
  /** New files of the run that may hold a secret, or a copy of a person's file. */
  suspectedSecrets: string[];
  /** The run's changes that git has not stored. */
  skipped: Map<string, Skipped & { isTracked: boolean }>;
  /** The tracked files that verify has changed. They are among the run's `own`. */
  fixes: string[];
}

/** The run's version of a file that a person has changed. Undefined if the two cannot be told apart. */
async function withoutPersonalChange(
  directory: string,
  change: ForeignChange,
  { committed, now }: { committed: FileVersion; now: FileVersion },
): Promise<FileVersion | undefined> {
  if (now === committed) return now;
  // The session committed the person's change itself. A push of it needs their approval.
  const isCommitted =
    isStored(now) &&
    (committed === change.after ||
      ((await holdsPersonalContent(directory, change, committed)) &&
        !(await holdsPersonalContent(directory, { before: committed, after: change.after }, now))));
  if (isCommitted) return now;
  if (now === change.after && (change.before === null || !isStored(change.before))) return committed;
  return applyChange(directory, now, { before: change.after, after: change.before });
}

export async function classifyFiles(record: OwnershipRecord, scan: TreeScan): Promise<RunFiles> {
  const { head, tree, workspace } = scan;
  const { directory } = workspace;
  const files: RunFiles = {
    head,
    tree,
    own: new Map(),
    overrides: new Map(),
    personal: [],
    mixed: [],
    suspectedSecrets: [],
    skipped: new Map(),
    fixes: [],
  };
  const originalOf = originalFinder(directory, record);
  const editedCopyOf = editedCopyFinder(directory, record);

  async function versionFor(path: string, committed: FileVersion, now: FileVersion): Promise<FileVersion> {
    const change = record.foreign.get(path);
    if (change?.owner === 'person') {
      const version = await withoutPersonalChange(directory, change, { committed, now });
      if (version !== now) files.personal.push(path);
      if (version === undefined) files.mixed.push(path);
      return version === undefined ? committed : version;
    }
    // Undo setup's change, even if the session's `git commit -a` included it.
    if (change?.owner === 'setup' && now === change.after) return change.before;
    if (change?.owner === 'verify' && now === change.after) {
      if (committed === null || now === committed || !isStored(now)) return committed;
      files.fixes.push(path);
      return now;
    }

    const skipped = scan.skipped.get(path);
    if (skipped) files.skipped.set(path, { ...skipped, isTracked: committed !== null });
    if (skipped) return committed;
    if (committed !== null || now === null) return now;

    if (hasSecretName(path) || (await originalOf(now)) !== undefined) files.suspectedSecrets.push(path);
    else if ((await editedCopyOf(path, now)) !== undefined) files.mixed.push(path);
    else return now;
    return committed;
  }

  const paths = [...new Set([...scan.uncommitted.keys(), ...record.foreign.keys()])];
  for (const [path, { before: committed, after: now }] of await scan.versionsOf(paths)) {
    const version = await versionFor(path, committed, now);
    if (version !== committed) files.own.set(path, version);
    if (version !== now) files.overrides.set(path, version);
  }
  return files;
}
