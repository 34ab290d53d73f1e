import { basename } from 'node:path';
import { git, splitNul } from './git.js';
import type { Workspace } from './workspace.js';

/** What installs, builds and tests regenerate. */
const BUILD_OUTPUT =
  /^(node_modules|dist|build|target|coverage|\.coverage|\.nyc_output|\.gradle|\.cxx|\.next|\.cache|\.?venv|\.tox|__pycache__|\.\w+_?cache|\.DS_Store|.*\.(o|class|pyc|tsbuildinfo|egg-info))$/;

/** opencode installs its plugins there. */
const PLUGINS = '.opencode';

export function isBuildOutput(path: string): boolean {
  return BUILD_OUTPUT.test(basename(path));
}

export function isWithin(path: string, folder: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}

/** The ignored files and top-level ignored folders (ending in `/`), except the notes and .opencode. */
export async function ignoredEntries({ directory, contextFolder }: Workspace): Promise<string[]> {
  const args = ['--porcelain', '-z', '--ignored=matching', '--untracked-files=normal', '--ignore-submodules'];
  return splitNul(await git(directory, ['--no-optional-locks', 'status', '--no-renames', ...args]))
    .flatMap((entry) => (entry.startsWith('!! ') ? entry.slice(3) : []))
    .filter((path) => !isWithin(path, contextFolder) && !isWithin(path, PLUGINS));
}
