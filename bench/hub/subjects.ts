import { join } from 'node:path';
import Database from 'better-sqlite3';
import { z } from 'zod';
import { LOOPBACK } from '../../platform/ports.js';
import { type Child, startChild } from '../child.js';
import type { HubAddress } from '../simulated-node.js';
import { startSupervisor, supervisorDatabase } from '../supervisor.js';
import type { Mode } from './relay.js';

const RELAY_DATABASE = 'relay.db';

/** A server to measure, and the kind of events that it gets. */
export interface Subject {
  name: string;
  keyed: boolean;
  start(folder: string): Promise<Child<HubAddress>>;
  /** How many of the nodes' events it left on disk. A server that stores nothing has no count. */
  countStored: ((folder: string) => number) | undefined;
}

const RelayReady = z
  .object({ port: z.number() })
  .transform(({ port }) => ({ url: `ws://${LOOPBACK}:${port}`, token: 'unchecked' }));

export function baseline(mode: Mode): Subject {
  const countStored = (folder: string): number =>
    count(join(folder, RELAY_DATABASE), 'SELECT count(*) FROM events');
  return {
    name: mode,
    keyed: false,
    start: (folder) =>
      startChild({ file: '.scratch/bench-relay.js', args: [mode, join(folder, RELAY_DATABASE)] }, RelayReady),
    countStored: mode === 'echo' ? undefined : countStored,
  };
}

export function hub(temporalCli: string, { keyed }: { keyed: boolean }): Subject {
  return {
    name: keyed ? 'hub with key and runId' : 'hub',
    keyed,
    start: (folder) => startSupervisor(folder, temporalCli),
    // The supervisor's own events, such as node.online, have no session.
    countStored: (folder) => count(supervisorDatabase(folder), 'SELECT count(session_id) FROM events'),
  };
}

function count(file: string, query: string): number {
  const database = new Database(file, { fileMustExist: true });
  try {
    return Number(database.prepare(query).pluck().get());
  } finally {
    database.close();
  }
}
