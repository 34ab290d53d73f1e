// Untested: there is no macOS in CI.
import { once } from 'node:events';
import { createServer, type Server } from 'node:net';
import { isFree, LOOPBACK } from '../../platform/ports.js';
import { shellQuote } from '../../platform/shell.js';
import { type Confinement, type Namespaces, NO_NAMESPACES, type SandboxBackend } from './backend.js';
import type { Rule } from './rules.js';

export const SANDBOX_EXEC = '/usr/bin/sandbox-exec';

/** Besides writes and signals, this denies the services that would start a program outside, or give out a password. */
const BASE = `(version 1) (allow default)
(deny file-write*) (allow file-write* (subpath "/dev"))
(deny signal process-info*) (allow signal process-info* (target same-sandbox))
(deny appleevent-send lsopen job-creation)
(deny mach-lookup (global-name "com.apple.SecurityServer") (global-name "com.apple.securityd.xpc"))
(deny network-outbound (remote unix-socket (path-regex #"/com\\.apple\\.launchd\\.|docker")))`;
const ONLY_LOOPBACK =
  '(deny network-outbound (remote ip)) (allow network-outbound (remote ip "localhost:*"))';

function clauseOf({ path, access }: Rule): string {
  const filter = `(subpath ${JSON.stringify(path)})`;
  const verdictOn = (isAllowed: boolean): string => (isAllowed ? 'allow' : 'deny');
  return `(${verdictOn(access !== 'none')} file-read-data ${filter}) (${verdictOn(access === 'write')} file-write* ${filter})`;
}

/** macOS has no namespaces: each command gets a profile, in which the last clause that matches decides. */
export class Seatbelt implements SandboxBackend {
  readonly kind = 'seatbelt';
  readonly replacesTmp = false;

  async openNamespaces(): Promise<Namespaces> {
    return NO_NAMESPACES;
  }

  commandLine({ rules, role, isNetworkOpen }: Confinement): string {
    // A profile cannot be put on top of another.
    if (role === 'nested') return '"$@"';
    const profile = [BASE, ...rules.map(clauseOf), ...(isNetworkOpen ? [] : [ONLY_LOOPBACK])];
    return `${SANDBOX_EXEC} -p ${shellQuote(profile.join('\n'))} "$@"`;
  }

  async listen(_namespaces: Namespaces, port: number): Promise<Server | undefined> {
    if (!(await isFree(port))) return undefined;
    const server = createServer().listen(port, LOOPBACK);
    await once(server, 'listening');
    return server;
  }

  memoryOf(): ReturnType<SandboxBackend['memoryOf']> {
    return [];
  }
}
