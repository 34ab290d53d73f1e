import getPort, { clearLockedPorts } from 'get-port';
import { HalError } from '../protocol/errors.js';

export const LOOPBACK = '127.0.0.1';

/** The wanted port if it is free on loopback, else one that is. */
export async function freePort(wanted?: number): Promise<number> {
  // get-port holds back ports that it has handed out, but a restarted server wants its own again.
  clearLockedPorts();
  return getPort({ port: wanted, host: LOOPBACK });
}

export function portInUse(port: number, configKey: string): HalError {
  return new HalError(
    'port_in_use',
    `Port ${port} is in use.`,
    `Stop the program that uses it, or set ${configKey}.`,
  );
}

export async function requirePort(port: number, configKey: string): Promise<number> {
  if ((await freePort(port)) !== port) throw portInUse(port, configKey);
  return port;
}
