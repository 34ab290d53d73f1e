// Tells whether a person's uncommitted content has got into a file or a commit, and puts back what a session has destroyed.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import {
  applyChange,
  bytesOf,
  type Difference,
  git,
  isRegularFile,
  notePersonalCommits,
  objectOf,
  parseRaw,
  type PersonalCommits,
  RAW,
  ScratchIndex,
  SUBMODULE_MODE,
  type Version,
} from '../workspace/index.js';
import { changesOfPerson, type Ledger } from './ledger.js';
import { isStored, type Survey } from './survey.js';

/** An empty file or a few bytes equal others by chance. */
const LEAST_TELLING_BYTES = 8;

function linesOf(bytes: Buffer): Set<string> {
  return new Set(
    bytes
      .toString('latin1')
      .split('\n')
      .map((line) => line.trim()),
  );
}

/** Whether a version of a file has any line that the person's change has added. In doubt it has. */
export async function holdsPersonalContent(
  directory: string,
  change: Difference,
  version: Version,
): Promise<boolean> {
  if (version === null || change.after === null || version === change.before) return false;
  if (version === change.after || !isRegularFile(change.after)) return true;

  const [before, after, own] = await Promise.all([
    bytesOf(directory, change.before),
    bytesOf(directory, change.after),
    bytesOf(directory, version),
  ]);
  if (after.includes(0)) return true;
  const [old, found] = [linesOf(before), linesOf(own)];
  return [...linesOf(after)].some((line) => /[^\s\p{P}]/u.test(line) && !old.has(line) && found.has(line));
}

/** Gives the person's path of which a version is a whole copy, under whatever name. */
export function originalFinder(
  directory: string,
  ledger: Ledger,
): (version: Version) => Promise<string | undefined> {
  const paths = new Map(
    changesOfPerson(ledger).flatMap(([path, { after }]) =>
      isRegularFile(after) ? [[objectOf(after), path]] : [],
    ),
  );
  return async (version) => {
    const path = isRegularFile(version) ? paths.get(objectOf(version)) : undefined;
    return path !== undefined && (await bytesOf(directory, version)).length >= LEAST_TELLING_BYTES
      ? path
      : undefined;
  };
}

/** Records those of the commits from the last look to `head` that hold a person's content. */
export async function findPersonalCommits(
  directory: string,
  ledger: Ledger,
  head: string | null,
): Promise<void> {
  const personal = new Map(changesOfPerson(ledger));
  if (personal.size === 0 || head === null || head === ledger.head) return;

  const range = [head, ...(ledger.head === null ? [] : [`^${ledger.head}`])];
  const input = `${await git(directory, ['rev-list', '--ignore-missing', ...range, '--'])}\n`;
  const listing = await git(directory, ['diff-tree', '--stdin', '--root', '-m', ...RAW], { input });
  const originalOf = originalFinder(directory, ledger);
  const found: PersonalCommits = {};

  for (const [, commit = '', changes = ''] of listing.matchAll(/([\da-f]{40,})\0((?::[^\0]+\0[^\0]+\0)+)/g)) {
    for (const [path, { after }] of parseRaw(changes)) {
      const change = personal.get(path);
      const source =
        change && (await holdsPersonalContent(directory, change, after)) ? path : await originalOf(after);
      if (source !== undefined) (found[commit] ??= []).push(source);
    }
  }
  await notePersonalCommits(directory, found);
}

/** Makes a person's changes again where a `git reset`, `stash` or `clean` has undone them. Gives those paths. */
export async function restorePersonalChanges(ledger: Ledger, survey: Survey): Promise<string[]> {
  const { workspace } = survey;
  const changes = changesOfPerson(ledger).filter(
    ([, { after }]) => isStored(after) && !after?.startsWith(SUBMODULE_MODE),
  );
  const versions = await survey.versionsOf(changes.map(([path]) => path));

  const restored = new Map<string, Version>();
  for (const [path, change] of changes) {
    const now = versions.get(path)?.after ?? null;
    const wanted = now === null ? change.after : await applyChange(workspace.directory, now, change);
    if (wanted !== undefined && wanted !== now) restored.set(path, wanted);
  }
  if (restored.size === 0) return [];

  for (const [path, version] of restored) if (version === null) await rm(join(workspace.directory, path));
  await ScratchIndex.empty(workspace, async (index) => {
    await index.put(restored);
    await index.checkOutAll();
  });
  return [...restored.keys()];
}
