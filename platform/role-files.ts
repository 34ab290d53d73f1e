import { existsSync, lstatSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../protocol/errors.js';
import { PROJECT_ROLE_FOLDERS, type RoleFile } from '../protocol/roles/role.js';
import { decodeText } from './files.js';
import { isDirectory } from './repository.js';

const MAX_FILE_BYTES = 100_000;
/** All files together, escaped as JSON, must fit in one WebSocket frame. */
const MAX_TOTAL_BYTES = 600_000;
const MAX_FILES = 500;
/** This also ends a loop of symbolic links. */
const MAX_DEPTH = 4;

const IGNORED_NAMES = /^(\.|node_modules$|(readme|changelog|contributing|license|code_of_conduct)\.md$)/i;

interface ReadOptions {
  /** Off for an untrusted repository, whose symbolic links could point to any file on this machine. */
  followsLinks: boolean;
}

/** The Markdown files in and below some folders of `root`. Each is named by its path inside its folder. */
export function readRoleFiles(
  root: string,
  folders: string[],
  options: ReadOptions = { followsLinks: true },
): RoleFile[] {
  const found = folders.flatMap((folder) =>
    listMarkdownFiles(join(root, folder), options, MAX_DEPTH).map((name) => ({ folder, name })),
  );
  let bytesLeft = MAX_TOTAL_BYTES;

  return found.slice(0, MAX_FILES).map(({ folder, name }) => {
    const file = { name: name.slice(0, -'.md'.length).normalize(), path: join(folder, name), text: '' };
    try {
      const text = readLimited(join(root, file.path));
      bytesLeft -= Buffer.byteLength(JSON.stringify(text));
      return bytesLeft >= 0
        ? { ...file, text }
        : { ...file, problem: 'the roles in one place may have 600 kB in all' };
    } catch (error) {
      return { ...file, problem: messageOf(error) };
    }
  });
}

/** Reads a pack's roles from the first conventional folder that it has, else from its root. */
export function readPack(root: string, options?: ReadOptions): RoleFile[] {
  const top = new Set(
    readdirSync(root, { withFileTypes: true })
      .filter((entry) => entry.isDirectory())
      .map(({ name }) => name),
  );
  const folder = ['roles', 'agents', 'agent', ...PROJECT_ROLE_FOLDERS].find(
    (path) => top.has(path.replace(/\/.*/, '')) && isRealDirectory(join(root, path)),
  );
  return readRoleFiles(root, [folder ?? '.'], options);
}

/** Whether the path is a folder whose files can be read directly, and not a bare git repository. */
export function isPackFolder(path: string): boolean {
  return isDirectory(path) && !(existsSync(join(path, 'HEAD')) && isDirectory(join(path, 'objects')));
}

function isRealDirectory(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

function listMarkdownFiles(folder: string, options: ReadOptions, depth: number): string[] {
  if (depth === 0 || !isDirectory(folder)) return [];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => !IGNORED_NAMES.test(entry.name) && (options.followsLinks || !entry.isSymbolicLink()))
    .flatMap(({ name }) => {
      if (!isDirectory(join(folder, name))) return /\.md$/i.test(name) ? [name] : [];
      return listMarkdownFiles(join(folder, name), options, depth - 1).map((inner) => `${name}/${inner}`);
    })
    .toSorted();
}

function readLimited(path: string): string {
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > MAX_FILE_BYTES) throw new Error('it must be a file of at most 100 kB');
  return decodeText(readFileSync(path));
}
