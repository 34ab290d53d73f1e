import { constants, existsSync, readdirSync, readFileSync, type Stats } from 'node:fs';
import { cp, mkdir, readdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { readRecord, writeRecord } from '../../platform/files.js';
import { DAY_MS } from '../../protocol/durations.js';
import {
  hasSecretName,
  ignoredEntries,
  isRebuilt,
  stampOf,
  statOf,
  type Workspace,
} from '../workspace/index.js';

const LARGEST_BYTES = 10 * 1024 * 1024;
const MOST_BYTES = 100 * 1024 * 1024;
const MOST_FILES = 2000;
const MOST_VISITED = 10_000;
const KEPT_MS = 30 * DAY_MS;

const Copy = z.object({
  path: z.string(),
  /** What git lists as ignored: the file itself, or the top of its folder. */
  top: z.string(),
  /** Of the file in the checkout, when it was copied. */
  stamp: z.string(),
  bornAt: z.number(),
  size: z.number(),
  /** What the run has done to the file, as long as that stands. */
  fate: z.enum(['deleted', 'replaced']).nullable(),
});
type Copy = z.infer<typeof Copy>;

const Manifest = z.array(Copy);

/** The shallowest first, so that a `.env` comes before all that lies deep in a folder. */
async function smallIgnoredFiles(
  workspace: Workspace,
): Promise<{ path: string; top: string; stats: Stats }[]> {
  const queue = (await ignoredEntries(workspace)).map((top) => ({ path: top.replace(/\/$/, ''), top }));
  const files = [];
  let room = MOST_BYTES;
  // An array's iterator also visits what is added meanwhile.
  for (const { path, top } of queue) {
    const file = join(workspace.directory, path);
    const stats = isRebuilt(path) ? undefined : statOf(file);
    if (stats?.isDirectory() && queue.length < MOST_VISITED) {
      const names = await readdir(file).catch(() => []);
      for (const name of names.slice(0, MOST_VISITED)) queue.push({ path: `${path}/${name}`, top });
    } else if ((stats?.isFile() || stats?.isSymbolicLink()) && stats.size <= Math.min(LARGEST_BYTES, room)) {
      room -= stats.size;
      if (files.push({ path, top, stats }) === MOST_FILES) break;
    }
  }
  return files;
}

async function copyFile(from: string, to: string): Promise<void> {
  await mkdir(dirname(to), { recursive: true });
  await rm(to, { force: true });
  await cp(from, to, { preserveTimestamps: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE });
}

function hasLostLines(copy: string, file: string): boolean {
  const lines = new Set(readFileSync(file, 'latin1').split(/\r?\n/));
  return readFileSync(copy, 'latin1')
    .split(/\r?\n/)
    .some((line) => line !== '' && !lines.has(line));
}

/** Copies of a checkout's small ignored files, which are in no snapshot. They stay in the agent's data folder. */
export class IgnoredCopies {
  readonly folder: string;
  private readonly manifestFile: string;

  constructor(
    private readonly root: string,
    runId: string,
    private readonly workspace: Workspace,
  ) {
    this.folder = join(root, runId, 'files');
    this.manifestFile = join(root, runId, 'manifest.json');
  }

  /** Copies what a person has written since a time, and forgets what they have deleted. */
  async update(since: number): Promise<void> {
    const earlier = new Map(this.manifest().map((copy) => [copy.path, copy]));
    const copies = new Map([...earlier].filter(([, { path, fate }]) => fate ?? statOf(this.pathOf(path))));
    await mkdir(dirname(this.folder), { recursive: true, mode: 0o700 });

    for (const { path, top, stats } of await smallIgnoredFiles(this.workspace)) {
      if (stats.ctimeMs < since || earlier.get(path)?.fate) continue;
      const copy = {
        path,
        top,
        stamp: stampOf(stats),
        bornAt: stats.birthtimeMs,
        size: stats.size,
        fate: null,
      };
      // One that Hal may not read is as a rule one that its sessions may not delete.
      await copyFile(this.pathOf(path), join(this.folder, path)).then(
        () => copies.set(path, copy),
        () => {},
      );
    }
    writeRecord(this.manifestFile, [...copies.values()]);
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
      const { path, top } = copy;
      const [file, kept] = [this.pathOf(path), join(this.folder, path)];
      const stats = statOf(file);
      if (stats && stampOf(stats) === copy.stamp) continue;

      if (!stats && !isEnd && !goneTops.has(top)) copy.fate = 'deleted';
      else if (
        !stats ||
        (stats.isFile() && hasSecretName(path) && statOf(kept)?.isFile() && hasLostLines(kept, file))
      ) {
        if (stats) await copyFile(file, `${kept}.replacement`);
        await copyFile(kept, file);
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

  /** Only the copies of files that are not as they were outlast their run, and those by 30 days. */
  async dispose(): Promise<void> {
    const spare = this.manifest().filter(({ path, stamp }) => stampOf(statOf(this.pathOf(path))) === stamp);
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

  private manifest(): Copy[] {
    return readRecord(this.manifestFile, Manifest) ?? [];
  }

  private pathOf(path: string): string {
    return join(this.workspace.directory, path);
  }
}
