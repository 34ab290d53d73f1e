// File versions as git stores them, and operations on them that need no checkout.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { withTempFolder } from '../../../platform/temp-folder.js';
import { git, splitNul } from './git.js';
import { outsideContextFolder, type Workspace } from './workspace.js';

/** `MODE OBJECT`, or null for a file that is not there. */
export type FileVersion = string | null;

export interface VersionChange {
  before: FileVersion;
  after: FileVersion;
}

export const RAW_FORMAT = ['--raw', '-r', '-z', '--no-abbrev', '--no-renames'];
export const SUBMODULE_MODE = '160000';

export function isRegularFile(version: FileVersion): version is string {
  return version?.startsWith('100') ?? false;
}

export function objectOf(version: string): string {
  return version.slice(version.indexOf(' ') + 1);
}

/** Parses the output of a diff in `RAW_FORMAT`. */
export function parseRaw(listing: string): [path: string, VersionChange][] {
  const versionOf = (mode = '', object = ''): FileVersion => (/^0+$/.test(mode) ? null : `${mode} ${object}`);
  return [...listing.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g)].map(
    ([, oldMode, newMode, oldObject, newObject, path = '']) => [
      path,
      { before: versionOf(oldMode, oldObject), after: versionOf(newMode, newObject) },
    ],
  );
}

/** The changes between two trees, by path, outside the notes. */
export async function differences(
  workspace: Workspace,
  from: string,
  to: string,
): Promise<Map<string, VersionChange>> {
  const args = [
    'diff-tree',
    ...RAW_FORMAT,
    '--ignore-submodules=none',
    from,
    to,
    ...outsideContextFolder(workspace),
  ];
  return new Map(parseRaw(await git(workspace.directory, args)));
}

/** The versions of these paths in a tree. It may return other paths too. */
export async function versionsIn(
  directory: string,
  tree: string,
  paths: string[],
): Promise<Map<string, string>> {
  if (paths.length === 0) return new Map();
  // Too many paths would overflow the command line, so list the whole tree.
  const wanted = paths.length > 200 ? [] : paths;
  const listing = await git(directory, ['--literal-pathspecs', 'ls-tree', '-r', '-z', tree, '--', ...wanted]);
  return new Map(
    splitNul(listing).map((line) => {
      const [mode, , object] = line.split(/[ \t]/, 3);
      return [line.slice(line.indexOf('\t') + 1), `${mode} ${object}`];
    }),
  );
}

export async function bytesOf(directory: string, version: FileVersion): Promise<Buffer> {
  if (!isRegularFile(version)) return Buffer.alloc(0);
  const options = { cwd: directory, encoding: 'buffer', stripFinalNewline: false } as const;
  return Buffer.from((await execa('git', ['cat-file', 'blob', objectOf(version)], options)).stdout);
}

/** Three-way merges a change into `file`. Undefined on a conflict, unless `force` lets the change win. */
export async function applyChange(
  directory: string,
  file: FileVersion,
  { before, after }: VersionChange,
  { force = false }: { force?: boolean } = {},
): Promise<FileVersion | undefined> {
  if (file === before || file === after) return after;
  if (!isRegularFile(file) || !isRegularFile(before) || !isRegularFile(after)) return undefined;

  return withTempFolder('hal-merge-', async (folder) => {
    try {
      const sides = { file, before, after };
      for (const [name, version] of Object.entries(sides))
        await writeFile(join(folder, name), await bytesOf(directory, version));
      await git(folder, ['merge-file', '--quiet', ...(force ? ['--theirs'] : []), ...Object.keys(sides)]);
      const object = await git(directory, ['hash-object', '-w', '--no-filters', join(folder, 'file')]);
      return `${file.slice(0, file.indexOf(' '))} ${object}`;
    } catch {
      return undefined;
    }
  });
}
