// Runs inside opencode.
import { ChildProcess } from 'node:child_process';
import { join } from 'node:path';
import { HELD_PATH_VARIABLE, SANDBOX_FILES, SANDBOX_VARIABLE } from '../../sandbox/files.js';
import { sandboxAt } from '../plugin-runtime/sandboxes.js';

type Environment = Record<string, string | undefined>;

interface SpawnOptions {
  file: string;
  args: string[];
  argv0?: string | undefined;
  cwd?: string | undefined;
  env?: Environment | undefined;
}

/** opencode 2 loads the plugin anew for each directory. */
const INSTALLED = Symbol.for('hal.sandboxedProcesses');

/** Marks a shell command for its sandbox. Its PATH is given back only there, so it fails loudly should it start any other way. */
export function markForSandbox(env: Environment, folder: string | undefined): void {
  if (folder === undefined) return;
  Object.assign(env, {
    [SANDBOX_VARIABLE]: folder,
    [HELD_PATH_VARIABLE]: env.PATH ?? process.env.PATH,
    PATH: '/not-in-the-sandbox',
  });
}

/**
 * opencode has a setting for its shell, but none for its formatters, language servers, MCP servers, git or ripgrep, all of which
 * run or obey what is in the workspace. So whatever it starts in a run's directory gets that run's launcher before it.
 */
export function startProcessesInSandboxes(endpointFile: string, sessionMarker: string): void {
  if (INSTALLED in globalThis) return;
  Reflect.set(globalThis, INSTALLED, true);

  function launcherFor({ cwd, env = {} }: SpawnOptions): string | undefined {
    const isCommand = env[HELD_PATH_VARIABLE] !== undefined;
    const folder =
      sandboxAt(endpointFile, { sessionId: env[sessionMarker], path: isCommand ? undefined : cwd }) ??
      (isCommand ? env[SANDBOX_VARIABLE] : undefined);
    return folder && join(folder, isCommand ? SANDBOX_FILES.command : SANDBOX_FILES.helper);
  }

  const spawn = new Proxy(Reflect.get(ChildProcess.prototype, 'spawn'), {
    apply(original, child, [options]: [SpawnOptions]) {
      const file = launcherFor(options);
      const args = [file, options.file, ...options.args.slice(1)];
      return Reflect.apply(original, child, [file ? { ...options, file, args, argv0: undefined } : options]);
    },
  });
  Reflect.set(ChildProcess.prototype, 'spawn', spawn);
}
