import { existsSync, lstatSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../protocol/errors.js';
import { PROJECT_ROLE_FOLDERS, type RoleFile } from '../protocol/roles/role.js';
import { decodeText } from './files.js';
import { isDirectory } from './repository.js';

const MOST_BYTES = 100_000;
/** With its escapes, a set has to fit one frame. */
const MOST_BYTES_IN_ALL = 600_000;
const MOST_FILES = 500;
/** It also ends a loop of links. */
const DEEPEST = 4;

const NO_ROLES = /^(\.|node_modules$|(readme|changelog|contributing|license|code_of_conduct)\.md$)/i;

interface Reading {
  /** A link in a stranger's repository could lead to any file of this machine. */
  followsLinks: boolean;
}

/** The Markdown files in and below some folders of `root`. Each is named by its path inside its folder. */
export function readRoleFiles(
  root: string,
  folders: string[],
  reading: Reading = { followsLinks: true },
): RoleFile[] {
  const found = folders.flatMap((folder) =>
    namesIn(join(root, folder), reading, DEEPEST).map((name) => ({ folder, name })),
  );
  let room = MOST_BYTES_IN_ALL;

  return found.slice(0, MOST_FILES).map(({ folder, name }) => {
    const file = { name: name.slice(0, -'.md'.length).normalize(), path: join(folder, name), text: '' };
    try {
      const text = readSmall(join(root, file.path));
      room -= Buffer.byteLength(JSON.stringify(text));
      return room >= 0
        ? { ...file, text }
        : { ...file, problem: 'the roles in one place may have 600 kB in all' };
    } catch (error) {
      return { ...file, problem: messageOf(error) };
    }
  });
}

/** A pack is the first of the usual folders that it has, else all of it. */
export function readPack(root: string, reading?: Reading): RoleFile[] {
  const top = new Set(
    readdirSync(root, { withFileTypes: true })
      .filter((entry) => entry.isDirectory())
      .map(({ name }) => name),
  );
  const folder = ['roles', 'agents', 'agent', ...PROJECT_ROLE_FOLDERS].find(
    (path) => top.has(path.replace(/\/.*/, '')) && isPlainFolder(join(root, path)),
  );
  return readRoleFiles(root, [folder ?? '.'], reading);
}

/** Whether a folder has its files to be read as they stand, as a bare repository has not. */
export function isPlainPack(path: string): boolean {
  return isDirectory(path) && !(existsSync(join(path, 'HEAD')) && isDirectory(join(path, 'objects')));
}

function isPlainFolder(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

function namesIn(folder: string, reading: Reading, depth: number): string[] {
  if (depth === 0 || !isDirectory(folder)) return [];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => !NO_ROLES.test(entry.name) && (reading.followsLinks || !entry.isSymbolicLink()))
    .flatMap(({ name }) => {
      if (!isDirectory(join(folder, name))) return /\.md$/i.test(name) ? [name] : [];
      return namesIn(join(folder, name), reading, depth - 1).map((inner) => `${name}/${inner}`);
    })
    .toSorted();
}

function readSmall(path: string): string {
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > MOST_BYTES) throw new Error('it must be a file of at most 100 kB');
  return decodeText(readFileSync(path));
}
