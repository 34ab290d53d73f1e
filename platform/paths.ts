import { existsSync, lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

function halFolder(xdgVariable: string, fallback: string, underHalHome = ''): string {
  const { HAL_HOME, [xdgVariable]: xdgFolder } = process.env;
  if (HAL_HOME) return resolve(HAL_HOME, underHalHome);
  return join(xdgFolder || join(homedir(), fallback), 'hal-o-swarm');
}

/** The default data folder of one program. */
export function stateFolder(program: 'supervisor' | 'agent' | 'up' | 'editors'): string {
  return join(halFolder('XDG_STATE_HOME', '.local/state'), program);
}

export function configFolder(): string {
  return halFolder('XDG_CONFIG_HOME', '.config');
}

export function cacheFolder(): string {
  return halFolder('XDG_CACHE_HOME', '.cache', 'cache');
}

/** The path of a file in the installed package. This module is one folder below the root, as source and when built. */
export function packageFile(path: string): string {
  return fileURLToPath(new URL(`../${path}`, import.meta.url));
}

/** Makes a path absolute: `~` is the home directory, and a relative path starts at `base`. */
export function expandPath(path: string, base: string): string {
  return resolve(
    base,
    path.replace(/^~(?=$|\/)/, () => homedir()),
  );
}

const MAX_SYMLINKS = 40;

/** Like `realpath`, but also works if the last parts do not exist yet or a symbolic link dangles. */
export function resolveRealPath(path: string, links: number = 0): string {
  if (existsSync(path)) return realpathSync.native(path);
  if (links > MAX_SYMLINKS) throw new Error(`${path} is a loop of symbolic links`);

  const folder = resolveRealPath(dirname(path), links);
  const entry = join(folder, basename(path));
  if (!lstatSync(entry, { throwIfNoEntry: false })?.isSymbolicLink()) return entry;
  return resolveRealPath(resolve(folder, readlinkSync(entry)), links + 1);
}

export function nearestExisting(path: string): string {
  return existsSync(path) ? path : nearestExisting(dirname(path));
}

/** Both must be real paths. A folder counts as inside itself. */
export function isInside(folder: string, path: string): boolean {
  return `${path}/`.startsWith(join(folder, '/'));
}
