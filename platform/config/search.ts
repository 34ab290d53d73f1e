import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { expandPath } from '../paths.js';
import { badConfig } from './problems.js';

export type ConfigKind = 'supervisor' | 'agent';

const SYSTEM_FOLDER = '/etc/hal-o-swarm';

const HINTS: Record<ConfigKind, string> = {
  supervisor: 'Name one with --config, or run `halctl up`, which needs none.',
  agent: 'Name one with --config, or give --supervisor and --token.',
};

/** The absolute path of the given file, else of the first default one that exists. */
export function findConfigFile(program: ConfigKind, given?: string): string {
  return given === undefined ? findDefaultFile([program], HINTS[program]) : expandPath(given, process.cwd());
}

export function findIfPresent(names: string[]): string | undefined {
  return [process.cwd(), SYSTEM_FOLDER]
    .flatMap((folder) => names.map((name) => resolve(folder, name)))
    .find(existsSync);
}

export function findDefaultFile(kinds: ConfigKind[], hint: string): string {
  const names = kinds.map((kind) => `${kind}.config.json`);
  const found = findIfPresent(names);
  if (found !== undefined) return found;
  throw badConfig([`There is no ${names.join(' or ')} in ${process.cwd()} or ${SYSTEM_FOLDER}.`], hint);
}
