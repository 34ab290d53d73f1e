import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

function halFolder(xdgVariable: string, fallback: string, underHalHome = ''): string {
  const { HAL_HOME, [xdgVariable]: xdgFolder } = process.env;
  if (HAL_HOME) return resolve(HAL_HOME, underHalHome);
  return join(xdgFolder || join(homedir(), fallback), 'hal-o-swarm');
}

/** The default data folder of one program. */
export function stateFolder(program: 'supervisor' | 'agent' | 'up'): string {
  return join(halFolder('XDG_STATE_HOME', '.local/state'), program);
}

export function configFolder(): string {
  return halFolder('XDG_CONFIG_HOME', '.config');
}

export function cacheFolder(): string {
  return halFolder('XDG_CACHE_HOME', '.cache', 'cache');
}

/** A file of the installed package. This module lies one folder below its root, as source and when built. */
export function packageFile(path: string): string {
  return fileURLToPath(new URL(`../${path}`, import.meta.url));
}

/** Makes a path as people type it absolute: `~` is their home, and the rest is relative to `base`. */
export function expandPath(path: string, base: string): string {
  return resolve(
    base,
    path.replace(/^~(?=$|\/)/, () => homedir()),
  );
}
