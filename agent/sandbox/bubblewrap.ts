import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { Server } from 'node:net';
import { dirname } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import * as z from 'zod';
import { attempt } from '../../platform/attempt.js';
import { inNetworkOf } from '../../platform/bubblewrap.js';
import { LOOPBACK } from '../../platform/ports.js';
import { identify, isAlive, type ProcessIdentity } from '../../platform/processes.js';
import { shellQuote } from '../../platform/shell.js';
import { HalError } from '../../protocol/errors.js';
import { oneLine, sentence } from '../../protocol/text.js';
import type { Confinement, Namespaces, SandboxBackend } from './backend.js';
import { ruleFor, TMP } from './rules.js';

/** Commands can reach the holder's files through /proc, so it gets only enough to sleep. */
const HOLDER_FOLDERS = ['/usr', '/bin', '/lib', '/lib64', '/nix/store', '/run/current-system'];
/** As process 1 it cannot be signalled from within. With SIGCHLD ignored, the kernel reaps the orphans for it. */
const HOLDER = "trap '' CHLD; echo ready; exec sleep infinity >&- 2>&-";

const LISTENER = `const server = require('net').createServer().listen(process.argv[1], '${LOOPBACK}', () =>
  process.send('', server, () => process.exit()))`;

const HolderInfo = z.object({ 'child-pid': z.number() });

/** Each command gets new mounts, so that it meets today's files, and joins the process namespace of its run. */
export class Bubblewrap implements SandboxBackend {
  readonly kind = 'bubblewrap';
  readonly replacesTmp = true;

  constructor(private readonly program: string) {}

  async openNamespaces(
    earlier: Namespaces,
    isNetworkOpen: boolean,
    env: NodeJS.ProcessEnv,
  ): Promise<Namespaces> {
    const isKept = (holder: ProcessIdentity | null): boolean => holder !== null && isAlive(holder);
    if (isKept(earlier.processes) && (isNetworkOpen || isKept(earlier.network))) return earlier;

    closeNamespaces(earlier);
    // bubblewrap cannot join a network namespace, so that one encloses the other, and is joined first.
    const network = isNetworkOpen ? null : await this.startHolder([this.program, '--unshare-net'], env);
    const processes = await this.startHolder(
      [...(network ? inNetworkOf(network.pid) : []), this.program],
      env,
    );
    return { processes, network };
  }

  commandLine(confinement: Confinement): string {
    const { role, namespaces, isNetworkOpen } = confinement;
    if (role === 'nested')
      return [
        this.program,
        '--unshare-user',
        '--cap-drop',
        'ALL',
        '--dev-bind',
        '/',
        '/',
        ...mountsOf(confinement),
        '--',
      ]
        .map(shellQuote)
        .join(' ')
        .concat(' "$@"');

    const { network, processes } = namespaces;
    const words = [
      ...(network ? inNetworkOf(network.pid) : []),
      this.program,
      ...(role === 'command'
        ? ['--userns', '8', '--pidns', '9']
        : ['--unshare-user', '--unshare-pid', '--die-with-parent', '--new-session']),
      ...(isNetworkOpen || network ? [] : ['--unshare-net']),
      ...['--unshare-ipc', '--cap-drop', 'ALL'],
      // Root needs it to make a nested user namespace.
      ...(role === 'harness' && process.getuid?.() === 0 ? ['--cap-add', 'CAP_SETFCAP'] : []),
      ...['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc', ...mountsOf(confinement), '--'],
    ];
    const holder = `/proc/${processes?.pid}/ns`;
    return `${words.map(shellQuote).join(' ')} "$@"${role === 'command' ? ` 8<${holder}/user 9<${holder}/pid` : ''}`;
  }

  /** A socket stays in the namespace in which it was made, so a process there makes it and hands it over. */
  async listen({ network }: Namespaces, port: number): Promise<Server | undefined> {
    if (!network) return undefined;
    const [command, ...args] = [...inNetworkOf(network.pid), process.execPath, '-e', LISTENER, String(port)];
    const child = spawn(command, args, { cwd: '/', stdio: ['ignore', 'ignore', 'ignore', 'ipc'] });
    const [, server] = await Promise.race([once(child, 'message'), once(child, 'close')]);
    if (server instanceof Server) return server;
    throw new HalError('no_sandbox', `Port ${port} could not be opened in the sandbox.`);
  }

  memoryOf({ processes }: Namespaces): ReturnType<SandboxBackend['memoryOf']> {
    const namespaceOf = (pid: number): string | undefined =>
      attempt(() => readlinkSync(`/proc/${pid}/ns/pid`));
    const read = (pid: number, file: string): string =>
      attempt(() => readFileSync(`/proc/${pid}/${file}`, 'utf8')) ?? '';
    const own = processes && isAlive(processes) ? namespaceOf(processes.pid) : undefined;
    return (own ? readdirSync('/proc').map(Number) : [])
      .filter((pid) => pid > 0 && pid !== processes?.pid && namespaceOf(pid) === own)
      .map((pid) => {
        const sizes = read(pid, 'smaps_rollup').match(/(?<=^Pss_(Anon|Shmem): +)\d+/gm) ?? [];
        return {
          pid,
          name: read(pid, 'comm').trim(),
          bytes: sizes.reduce((sum, kB) => sum + 1024 * Number(kB), 0),
        };
      });
  }

  private async startHolder(
    [command = '', ...args]: string[],
    env: NodeJS.ProcessEnv,
  ): Promise<ProcessIdentity> {
    const flags = ['--unshare-user', '--unshare-pid', '--as-pid-1', '--cap-drop', 'ALL', '--info-fd', '3'];
    const mounts = HOLDER_FOLDERS.flatMap((folder) => ['--ro-bind-try', folder, folder]);
    const child = spawn(command, [...args, ...flags, ...mounts, '--remount-ro', '/', 'bash', '-c', HOLDER], {
      cwd: '/',
      env: { ...env, PATH: `${env.PATH}:/usr/bin:/bin` },
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    });
    await once(child, 'spawn');
    child.unref();
    const [, output, errors, info] = child.stdio;
    if (!output || !errors || !(info instanceof Readable)) throw new Error('The holder has no pipes.');

    const [complaint, told] = [text(errors).catch(() => ''), text(info)];
    const isReady = await Promise.race([once(output, 'data').then(() => true), complaint.then(() => false)]);
    const holder = isReady ? identify(HolderInfo.parse(JSON.parse(await told))['child-pid']) : undefined;
    for (const pipe of [output, errors]) pipe.destroy();
    if (holder) return holder;
    throw new HalError('no_sandbox', sentence(`The sandbox cannot start: ${oneLine(await complaint, 300)}`));
  }
}

/** Ending process 1 of a namespace ends all the others. */
export function closeNamespaces({ processes, network }: Namespaces): void {
  for (const holder of [processes, network])
    if (holder && isAlive(holder)) attempt(() => process.kill(holder.pid, 'SIGKILL'));
}

function mountsOf({ rules, tempFolder, role }: Confinement): string[] {
  const emptied: string[] = [];
  const mounts = rules.flatMap(({ path, access }) => {
    if (path === TMP) return ['--bind', tempFolder, TMP];
    const stats = attempt(() => statSync(path));
    const above = ruleFor(rules, dirname(path));
    const isOutOfSight = above.access === 'none' || above.path === TMP;
    if (!stats || (access === 'none' && isOutOfSight)) return [];
    if (access === 'write') return ['--bind-try', path, path];
    if (access === 'read')
      return isOutOfSight || above.access === 'write' || role === 'nested'
        ? ['--ro-bind-try', path, path]
        : [];
    // Such a mount allows no device, so opening the file is denied.
    if (!stats.isDirectory()) return ['--ro-bind', '/dev/null', path];
    emptied.push(path);
    return ['--tmpfs', path];
  });
  return [...mounts, ...emptied.flatMap((path) => ['--remount-ro', path])];
}
