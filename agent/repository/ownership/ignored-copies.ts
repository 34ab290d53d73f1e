import { constants, existsSync, readdirSync, readFileSync } from 'node:fs';
import { cp, link, mkdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { readRecord, writeDurably, writeRecord } from '../../../platform/files.js';
import { DAY_MS } from '../../../protocol/durations.js';
import { stampOf, statOf, type Workspace } from '../git/index.js';
import { hasSecretName } from '../remotes/index.js';
import type { IgnoredFile } from './ignored-files.js';

const KEPT_MS = 30 * DAY_MS;

const Copy = z.object({
  path: z.string(),
  top: z.string(),
  /** Of the file in the checkout, when it was copied. */
  stamp: z.string(),
  bornAt: z.number(),
  size: z.number(),
  /** A hard link, which costs no room and outlasts a deletion, but not a write into the file. */
  isLink: z.boolean(),
  /** What the run has done to the file, as long as that stands. */
  fate: z.enum(['deleted', 'replaced']).nullable(),
});
type Copy = z.infer<typeof Copy>;

const Manifest = z.array(Copy);

async function copyFile(from: string, to: string, isLink = false): Promise<void> {
  await mkdir(dirname(to), { recursive: true });
  await rm(to, { force: true });
  if (isLink) return link(from, to);
  await cp(from, to, { preserveTimestamps: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE });
}

function hasLostLines(copy: string, file: string): boolean {
  const lines = new Set(readFileSync(file, 'latin1').split(/\r?\n/));
  return readFileSync(copy, 'latin1')
    .split(/\r?\n/)
    .some((line) => line !== '' && !lines.has(line));
}

/** Copies of a person's files that are in no snapshot: the ignored and the large. They stay in the agent's data folder. */
export class IgnoredCopies {
  readonly folder: string;
  /** For a person's version of other files, which the run has written over. It goes as the copies do. */
  readonly overwrittenFolder: string;
  private readonly manifestFile: string;

  constructor(
    private readonly root: string,
    runId: string,
    private readonly workspace: Workspace,
  ) {
    this.folder = join(root, runId, 'files');
    this.overwrittenFolder = join(root, `${runId}-overwritten`);
    this.manifestFile = join(root, runId, 'manifest.json');
  }

  /** Copies or links what a person has written, and forgets what they have deleted. Gives all paths that it keeps. */
  async update(copied: IgnoredFile[], linked: IgnoredFile[]): Promise<Set<string>> {
    const earlier = new Map(this.manifest().map((copy) => [copy.path, copy]));
    const copies = new Map([...earlier].filter(([, { path, fate }]) => fate ?? statOf(this.pathOf(path))));
    await mkdir(dirname(this.folder), { recursive: true, mode: 0o700 });

    for (const [index, { path, top, stats }] of [...copied, ...linked].entries()) {
      if (earlier.get(path)?.fate) continue;
      const copy = {
        path,
        top,
        stamp: stampOf(stats),
        bornAt: stats.birthtimeMs,
        size: stats.size,
        isLink: index >= copied.length,
        fate: null,
      };
      // No link crosses file systems, and Hal may not read every file.
      await copyFile(this.pathOf(path), join(this.folder, path), copy.isLink).then(
        () => copies.set(path, copy),
        () => copies.delete(path),
      );
    }
    writeRecord(this.manifestFile, [...copies.values()]);
    return new Set(copies.keys());
  }

  /**
   * Puts back what was deleted, and a file of secrets that was overwritten. Any other file that was replaced may be a
   * build's, and stays so. Until the run's end, so does a deletion in a folder that is still there.
   */
  async restore({ isEnd }: { isEnd: boolean }): Promise<{ restored: string[]; replaced: string[] }> {
    const copies = this.manifest();
    const goneTops = new Set(copies.map(({ top }) => top).filter((top) => !statOf(this.pathOf(top))));
    const [restored, replaced]: [string[], string[]] = [[], []];

    for (const copy of copies) {
      const { path, top, isLink } = copy;
      const [file, kept] = [this.pathOf(path), join(this.folder, path)];
      const stats = statOf(file);
      if (this.isIntact(copy)) continue;

      if (!stats && !isEnd && !goneTops.has(top)) copy.fate = 'deleted';
      else if (
        !stats ||
        (!isLink &&
          stats.isFile() &&
          hasSecretName(path) &&
          statOf(kept)?.isFile() &&
          hasLostLines(kept, file))
      ) {
        if (stats) await copyFile(file, `${kept}.replacement`);
        // A file of the run's may stand where its folder was.
        if (
          !(await copyFile(kept, file, isLink).then(
            () => true,
            () => false,
          ))
        ) {
          if (copy.fate !== 'replaced') replaced.push(path);
          copy.fate = 'replaced';
          continue;
        }
        Object.assign(copy, {
          fate: null,
          stamp: stampOf(statOf(file)),
          bornAt: statOf(file)?.birthtimeMs ?? 0,
        });
        restored.push(path);
      } else if (copy.fate !== 'replaced' && (stats.birthtimeMs !== copy.bornAt || stats.size < copy.size)) {
        copy.fate = 'replaced';
        replaced.push(path);
      }
    }
    if (copies.some(({ fate }) => fate) || restored.length > 0) writeRecord(this.manifestFile, copies);
    return { restored, replaced };
  }

  /** False if it has that already. An earlier version stays too. */
  keepOverwritten(path: string, bytes: Buffer): boolean {
    const first = join(this.overwrittenFolder, path);
    let file = first;
    for (let number = 2; existsSync(file); file = `${first}.${number++}`)
      if (readFileSync(file).equals(bytes)) return false;
    writeDurably(file, bytes);
    return true;
  }

  /** Only the copies of files that are not as they were outlast their run, and those by 30 days. */
  async dispose(): Promise<void> {
    const spare = this.manifest().filter((copy) => this.isIntact(copy));
    const isAllSpare = spare.length === this.manifest().length;
    for (const path of isAllSpare
      ? [dirname(this.folder)]
      : [this.manifestFile, ...spare.map(({ path }) => join(this.folder, path))])
      await rm(path, { recursive: true, force: true });

    for (const name of existsSync(this.root) ? readdirSync(this.root) : []) {
      const folder = join(this.root, name);
      const isOld = Date.now() - (statOf(folder)?.mtimeMs ?? Infinity) > KEPT_MS;
      if (isOld && !existsSync(join(folder, 'manifest.json')))
        await rm(folder, { recursive: true, force: true });
    }
  }

  /** As far as its copy could help. */
  private isIntact({ path, stamp, isLink }: Copy): boolean {
    const stats = statOf(this.pathOf(path));
    if (!stats) return false;
    return stampOf(stats) === stamp || (isLink && stats.ino === statOf(join(this.folder, path))?.ino);
  }

  private manifest(): Copy[] {
    return readRecord(this.manifestFile, Manifest) ?? [];
  }

  private pathOf(path: string): string {
    return join(this.workspace.directory, path);
  }
}
