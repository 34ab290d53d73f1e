// Sorts a checkout's uncommitted changes into the run's own and all others.
import { applyChange, hasSecretName, type Skipped, type Version } from '../workspace/index.js';
import type { ForeignChange, Ledger } from './ledger.js';
import { editedCopyFinder, holdsPersonalContent, originalFinder } from './personal-content.js';
import { isStored, type Survey } from './survey.js';

export interface RunFiles {
  head: string | null;
  /** The files as they stand. */
  tree: string;
  /** What makes HEAD hold the run's work, and nothing else. */
  own: Map<string, Version>;
  /** What makes `tree` hold only that. */
  substitutes: Map<string, Version>;
  /** The paths with a person's uncommitted changes. */
  personal: string[];
  /** Those where the run has changed the same lines, and its edited copies of any. Neither map has the run's change. */
  entangled: string[];
  /** New files of the run that may hold a secret, or a copy of a person's file. */
  withheld: string[];
  /** The run's changes that git has not stored. */
  skipped: Map<string, Skipped & { isTracked: boolean }>;
  /** The tracked files that verify has changed. They are among the run's `own`. */
  fixes: string[];
}

/** The run's version of a file that a person has changed. Undefined if the two cannot be told apart. */
async function withoutPersons(
  directory: string,
  change: ForeignChange,
  { committed, now }: { committed: Version; now: Version },
): Promise<Version | undefined> {
  if (now === committed) return now;
  // The session has chosen to commit it, and a push of that waits for the person. Hal adds no more of it.
  const isCommitted =
    isStored(now) &&
    (committed === change.after ||
      ((await holdsPersonalContent(directory, change, committed)) &&
        !(await holdsPersonalContent(directory, { before: committed, after: change.after }, now))));
  if (isCommitted) return now;
  if (now === change.after && (change.before === null || !isStored(change.before))) return committed;
  return applyChange(directory, now, { before: change.after, after: change.before });
}

export async function sortFiles(ledger: Ledger, survey: Survey): Promise<RunFiles> {
  const { head, tree, workspace } = survey;
  const { directory } = workspace;
  const files: RunFiles = {
    head,
    tree,
    own: new Map(),
    substitutes: new Map(),
    personal: [],
    entangled: [],
    withheld: [],
    skipped: new Map(),
    fixes: [],
  };
  const originalOf = originalFinder(directory, ledger);
  const editedCopyOf = editedCopyFinder(directory, ledger);

  async function versionFor(path: string, committed: Version, now: Version): Promise<Version> {
    const change = ledger.foreign.get(path);
    if (change?.owner === 'person') {
      const version = await withoutPersons(directory, change, { committed, now });
      if (version !== now) files.personal.push(path);
      if (version === undefined) files.entangled.push(path);
      return version === undefined ? committed : version;
    }
    // Also where the session's `git commit -a` has taken it in.
    if (change?.owner === 'setup' && now === change.after) return change.before;
    if (change?.owner === 'verify' && now === change.after) {
      if (committed === null || now === committed || !isStored(now)) return committed;
      files.fixes.push(path);
      return now;
    }

    const skipped = survey.skipped.get(path);
    if (skipped) files.skipped.set(path, { ...skipped, isTracked: committed !== null });
    if (skipped) return committed;
    if (committed !== null || now === null) return now;

    if (hasSecretName(path) || (await originalOf(now)) !== undefined) files.withheld.push(path);
    else if ((await editedCopyOf(path, now)) !== undefined) files.entangled.push(path);
    else return now;
    return committed;
  }

  const paths = [...new Set([...survey.uncommitted.keys(), ...ledger.foreign.keys()])];
  for (const [path, { before: committed, after: now }] of await survey.versionsOf(paths)) {
    const version = await versionFor(path, committed, now);
    if (version !== committed) files.own.set(path, version);
    if (version !== now) files.substitutes.set(path, version);
  }
  return files;
}
