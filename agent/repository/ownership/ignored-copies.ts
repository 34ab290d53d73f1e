import { constants, existsSync, readdirSync, readFileSync } from 'node:fs';
import { cp, link, mkdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { readRecordWithSpare, spareOf, writeRecordWithSpare } from '../../../platform/damaged-records.js';
import { writeAtomically } from '../../../platform/files.js';
import { DAY_MS } from '../../../protocol/durations.js';
import { stampOf, statOf, type Workspace } from '../git/index.js';
import { hasSecretName } from '../remotes/index.js';
import type { IgnoredFile } from './ignored-files.js';

const KEPT_MS = 30 * DAY_MS;

const Copy = z.object({
  path: z.string(),
  top: z.string(),
  /** The original's size and mtime when it was copied. */
  stamp: z.string(),
  bornAt: z.number(),
  size: z.number(),
  /** A hard link takes no space and survives a deletion, but not an in-place write. */
  isLink: z.boolean(),
  /** What the run did to the original, until that is undone. */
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

/** Backs up a person's ignored and large files, which no snapshot holds, in the agent's data folder. */
export class IgnoredCopies {
  readonly folder: string;
  /** Holds a person's version of files that the run overwrote. It expires like the backups. */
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

  /** Backs up the given files, and forgets those that the person deleted. Returns all backed-up paths. */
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
      // This can fail: links cannot cross file systems, and a file may be unreadable.
      await copyFile(this.pathOf(path), join(this.folder, path), copy.isLink).then(
        () => copies.set(path, copy),
        () => copies.delete(path),
      );
    }
    writeRecordWithSpare(this.manifestFile, [...copies.values()]);
    return new Set(copies.keys());
  }

  /**
   * Restores deleted files and overwritten secrets files. Other replaced files may be build output, and are only
   * reported. A deletion in a folder that still exists is restored only at the run's end.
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
        // This fails if the run has put a file where the folder was.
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
    if (copies.some(({ fate }) => fate) || restored.length > 0)
      writeRecordWithSpare(this.manifestFile, copies);
    return { restored, replaced };
  }

  /** Returns false if these bytes are already saved. Earlier versions are kept. */
  keepOverwritten(path: string, bytes: Buffer): boolean {
    const first = join(this.overwrittenFolder, path);
    let file = first;
    for (let number = 2; existsSync(file); file = `${first}.${number++}`)
      if (readFileSync(file).equals(bytes)) return false;
    writeAtomically(file, bytes);
    return true;
  }

  /** Deletes the backups of intact files. The others are kept for 30 days. */
  async dispose(): Promise<void> {
    const intact = this.manifest().filter((copy) => this.isIntact(copy));
    const isAllIntact = intact.length === this.manifest().length;
    for (const path of isAllIntact
      ? [dirname(this.folder)]
      : [this.manifestFile, spareOf(this.manifestFile), ...intact.map(({ path }) => join(this.folder, path))])
      await rm(path, { recursive: true, force: true });

    for (const name of existsSync(this.root) ? readdirSync(this.root) : []) {
      const folder = join(this.root, name);
      const isOld = Date.now() - (statOf(folder)?.mtimeMs ?? Infinity) > KEPT_MS;
      if (isOld && !existsSync(join(folder, 'manifest.json')))
        await rm(folder, { recursive: true, force: true });
    }
  }

  /** Whether the original is the same as its backup. */
  private isIntact({ path, stamp, isLink }: Copy): boolean {
    const stats = statOf(this.pathOf(path));
    if (!stats) return false;
    return stampOf(stats) === stamp || (isLink && stats.ino === statOf(join(this.folder, path))?.ino);
  }

  private manifest(): Copy[] {
    return readRecordWithSpare(this.manifestFile, Manifest) ?? [];
  }

  private pathOf(path: string): string {
    return join(this.workspace.directory, path);
  }
}
