import { findOnPath } from './files.js';

export function findConda(): string | undefined {
  return ['micromamba', 'mamba', 'conda'].map((name) => findOnPath(name)).find(Boolean);
}

/** The arguments that install one package of conda-forge in a new folder. */
export function condaCreateArgs(prefix: string, name: string): string[] {
  return ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '-c', 'conda-forge', name];
}
