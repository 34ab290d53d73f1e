import { shellLine, shellQuote } from '../../../platform/shell.js';
import { INSTALLER_PATH } from '../../../protocol/commands/index.js';
import { HalError } from '../../../protocol/errors.js';
import { isWildcardAddress, isLoopback } from '../../../protocol/http/loopback.js';
import type { Actor } from '../../core/index.js';

const SET_PUBLIC_URL = 'Set server.public_url to the address by which nodes reach the supervisor.';

export function ownAddress(publicUrl: string | null, { origin }: Actor): string {
  const url = publicUrl ?? origin;
  if (url !== undefined) return url;
  throw new HalError('bad_config', 'The supervisor does not know its own address.', SET_PUBLIC_URL);
}

export function warningsAbout(url: string): string[] {
  const { hostname } = new URL(url);
  return isLoopback(hostname) || isWildcardAddress(hostname)
    ? [`${url} is a loopback address, which no other machine can reach. ${SET_PUBLIC_URL}`]
    : [];
}

/**
 * Each project is NAME or NAME=DIR. A new machine knows neither a private authority nor the supervisor's own certificate, so
 * curl checks the `pin` in their place. The installer that it gets brings along what the agent needs.
 */
export function installLine(
  url: string,
  invite: string,
  projects: string[],
  pin: string | null = null,
): string {
  const trust = pin === null ? [] : ['--insecure', '--pinnedpubkey', pin];
  return [
    shellLine(['curl', '-fsSL', ...trust, url + INSTALLER_PATH]),
    '|',
    shellLine(['sudo', 'bash', '-s', '--', '--supervisor', url, '--invite', invite]),
    ...projects.map((project) => `--project ${project.split('=').map(shellQuote).join('=')}`),
  ].join(' ');
}
