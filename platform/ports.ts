import { randomInt } from 'node:crypto';
import getPort, { clearLockedPorts, portNumbers } from 'get-port';
import { HalError } from '../protocol/errors.js';

export const LOOPBACK = '127.0.0.1';

/**
 * Below 32768, where the kernel's ephemeral range begins. Any outgoing connection could take an ephemeral port between
 * our choosing it and the server's binding it.
 */
const SPARE_PORTS = { first: 20_000, last: 32_767 };
const CANDIDATES = 200;

/** Ports that were chosen, and may not be bound yet. */
const chosen = new Set<number>();

export async function freePort(wanted?: number): Promise<number> {
  return wanted !== undefined && (await isFree(wanted)) ? wanted : sparePort(SPARE_PORTS);
}

/** A free port in the range. It never returns the same one twice. */
export async function sparePort({ first, last }: { first: number; last: number }): Promise<number> {
  const start = randomInt(first, last - CANDIDATES);
  const port = await getPort({
    port: portNumbers(start, start + CANDIDATES),
    exclude: chosen,
    host: LOOPBACK,
  });
  chosen.add(port);
  return port;
}

export async function isFree(port: number): Promise<boolean> {
  // get-port locks the ports that it has returned, but a restarted server needs its old port again.
  clearLockedPorts();
  return (await getPort({ port, host: LOOPBACK })) === port;
}

export function portInUse(port: number, configKey: string): HalError {
  return new HalError(
    'port_in_use',
    `Port ${port} is in use.`,
    `Stop the program that uses it, or set ${configKey}.`,
  );
}

export async function requirePort(port: number, configKey: string): Promise<number> {
  if (!(await isFree(port))) throw portInUse(port, configKey);
  return port;
}
