import { delimiter, join } from 'node:path';
import { packageFile } from '../../platform/paths.js';
import { shellLine } from '../../platform/shell.js';
import { nodeInviteCommand } from '../../protocol/commands/index.js';
import type { Program } from './program.js';
import type { Stack } from './stack.js';

export interface InstallOptions {
  /** For `halctl node invite`. */
  inviteArgs?: string[];
  prefix: string;
  /** More options for the installer, such as `--name`. */
  installerArgs?: string[];
}

export async function invite(stack: Stack, ...args: string[]) {
  const { status, stdout, stderr } = await stack.halctl('node', 'invite', ...args, '--json').finished();
  if (status !== 0) throw new Error(`halctl node invite failed: ${stdout}${stderr}`);
  return nodeInviteCommand.result.parse(JSON.parse(stdout));
}

/** Runs a line that `node invite` printed: without sudo, into a prefix, and with the package's opencode on PATH. */
export function runInstallLine(
  { machine }: Stack,
  line: string,
  { prefix, installerArgs = [] }: InstallOptions,
  env: NodeJS.ProcessEnv = {},
) {
  const command = `${line.replace('| sudo bash', '| bash')} ${shellLine(['--prefix', prefix, ...installerArgs])}`;
  const PATH = [packageFile('node_modules/.bin'), machine.env.PATH].join(delimiter);
  return machine
    .launch({ executable: 'bash' }, ['-o', 'pipefail', '-c', command], { PATH, ...env })
    .finished();
}

/** Invites a node and installs it. Gives a function that starts the installed agent, as often as needed. */
export async function installAgent(
  stack: Stack,
  options: InstallOptions,
): Promise<(env?: NodeJS.ProcessEnv) => Program> {
  const { command } = await invite(stack, ...(options.inviteArgs ?? []));
  const { status, stdout, stderr } = await runInstallLine(stack, command, options);
  if (status !== 0) throw new Error(`The installer failed: ${stdout}${stderr}`);
  return (env) => stack.machine.launch({ executable: join(options.prefix, 'bin/hal-agent') }, [], env);
}
