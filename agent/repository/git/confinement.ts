// A run can write the hooks, filter scripts and nested repositories of its directory, so Hal's git must run none of them outside.
import { dirname, join } from 'node:path';
import { attempt } from '../../../platform/attempt.js';
import { resolveRealPath } from '../../../platform/paths.js';
import { isDirectory } from '../../../platform/repository.js';

/** These read and write only objects and refs, or need the person's keys. */
const PLUMBING = new Set(
  `branch cat-file check-ignore check-ref-format clone commit-tree diff-tree fetch for-each-ref grep lfs log ls-files ls-remote
   ls-tree merge-base mktree push reflog remote rev-list show-ref submodule symbolic-ref update-ref worktree`.split(
    /\s+/,
  ),
);
/** These run nothing, and have to tell the true settings. */
const QUERIES = new Set(['config', 'rev-parse', 'var']);
/** These run no program but a filter. */
const FILTERING = new Set([
  'apply',
  'checkout-index',
  'hash-object',
  'read-tree',
  'rm',
  'update-index',
  'write-tree',
]);

const NO_HOOKS = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'submodule.recurse=false',
  'fetch.recurseSubmodules=no',
  'push.recurseSubmodules=no',
].flatMap((setting) => ['-c', setting]);

/** A checkout in which a sandboxed run works, or may have worked. */
export interface ConfinedCheckout {
  directory: string;
  /** What precedes a command that is to run in the sandbox, and may also write the `scratch` folders. */
  prefix(options: { runsHooks: boolean; scratch?: string[] }): string[];
  /** A folder of hooks that run the repository's in the sandbox. */
  pushHooks(): Promise<string>;
  /** Whether it has a filter other than git-lfs, which may be a script of the repository. */
  hasOwnFilters(): Promise<boolean>;
  /** Whether the run could use this path by itself. Hal follows no link of a run's that leads further. */
  allows(path: string, use: 'read' | 'write'): boolean;
}

let find: (path: string) => ConfinedCheckout | undefined = () => undefined;

/** The agent calls this once, as `git` is a plain function that every part of it uses. */
export function confineCheckouts(finder: typeof find): void {
  find = finder;
}

/** False for a link by which a run would have Hal read or write what its sandbox keeps from it. */
export function mayFollow(path: string, use: 'read' | 'write'): boolean {
  return attempt(() => resolveRealPath(path)) === path || (find(path)?.allows(path, use) ?? true);
}

/** What precedes any other program that obeys the files in a directory. */
export function sandboxPrefixAt(directory: string): string[] {
  const prefix = find(directory)?.prefix({ runsHooks: false });
  // A shell gives the usual status if the program cannot be run.
  return prefix ? [...prefix, '/bin/sh', '-c', 'exec "$@"', 'sh'] : [];
}

/** Keeps a git outside the sandbox from taking for its config what a run may have made. */
export function safeGitVariables(directory: string): NodeJS.ProcessEnv {
  const checkout = find(directory);
  if (!checkout) return {};
  // In a nested repository, fetching a missing object would run what its config names.
  if (checkout.directory !== directory) return { GIT_NO_LAZY_FETCH: '1' };
  return isDirectory(join(directory, '.git')) ? { GIT_COMMON_DIR: join(directory, '.git') } : {};
}

export function subcommandOf(args: string[]): string {
  return args.find((word) => /^[a-z][a-z-]*$/.test(word)) ?? '';
}

/** The command line and the variables with which git is to be started. */
export async function gitInvocation(
  directory: string,
  args: string[],
  env: NodeJS.ProcessEnv,
): Promise<{ command: string[]; env: NodeJS.ProcessEnv }> {
  const checkout = find(directory);
  if (!checkout) return { command: ['git', ...args], env };

  const name = subcommandOf(args);
  const outside = (settings: string[]): { command: string[]; env: NodeJS.ProcessEnv } => ({
    command: ['git', '-c', 'safe.bareRepository=explicit', ...settings, ...args],
    env: { ...env, ...(name === 'clone' || name === 'submodule' ? {} : safeGitVariables(directory)) },
  });
  if (QUERIES.has(name)) return outside([]);
  if (name === 'push') return outside([...NO_HOOKS, '-c', `core.hooksPath=${await checkout.pushHooks()}`]);
  if (PLUMBING.has(name) || args.includes('--no-filters')) return outside(NO_HOOKS);

  // A survey of the files takes several of these, and a sandbox would double the time of each.
  const onlyFilters = FILTERING.has(name) || (name === 'status' && args.includes('--ignore-submodules=all'));
  if (onlyFilters && checkout.directory === directory && !(await checkout.hasOwnFilters()))
    return outside(NO_HOOKS);

  const scratch = env.GIT_INDEX_FILE ? [dirname(env.GIT_INDEX_FILE)] : [];
  return {
    command: [
      ...checkout.prefix({ runsHooks: ['commit', 'merge', 'hook'].includes(name), scratch }),
      'git',
      ...args,
    ],
    env,
  };
}
