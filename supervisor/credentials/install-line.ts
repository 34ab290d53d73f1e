import { shellLine, shellQuote } from '../../platform/shell.js';
import { INSTALLER_PATH } from '../../protocol/commands/index.js';
import { HalError } from '../../protocol/errors.js';
import type { Actor } from '../access/index.js';

const SET_PUBLIC_URL = 'Set server.public_url to the address by which nodes reach the supervisor.';
const OWN_MACHINE = /^((.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;

export function ownAddress(publicUrl: string | null, { origin }: Actor): string {
  const url = publicUrl ?? origin;
  if (url !== undefined) return url;
  throw new HalError('bad_config', 'The supervisor does not know its own address.', SET_PUBLIC_URL);
}

export function warningsAbout(url: string): string[] {
  return OWN_MACHINE.test(new URL(url).hostname)
    ? [`${url} is a loopback address, which no other machine can reach. ${SET_PUBLIC_URL}`]
    : [];
}

/** Each project is NAME or NAME=DIR. */
export function installLine(url: string, invite: string, projects: string[]): string {
  return [
    shellLine(['curl', '-fsSL', url + INSTALLER_PATH]),
    '|',
    shellLine(['sudo', 'bash', '-s', '--', '--supervisor', url, '--invite', invite]),
    ...projects.map((project) => `--project ${project.split('=').map(shellQuote).join('=')}`),
  ].join(' ');
}
