import { join } from 'node:path';
import * as z from 'zod';
import { LOOPBACK } from '../../platform/ports.js';
import { type Child, startChild } from '../support/child.js';
import type { HubAddress } from '../support/simulated-node.js';
import { countIn, startSupervisor, supervisorDatabase } from '../support/supervisor.js';
import type { Traffic } from './load.js';
import type { Mode } from './relay.js';

const RELAY_DATABASE = 'relay.db';

/** A server to measure, and the kind of events that it gets. */
export interface Subject {
  name: string;
  traffic: Traffic;
  start(folder: string): Promise<Child<HubAddress>>;
  /** How many of the nodes' events it left on disk. A server that stores nothing has no count. */
  countStored: ((folder: string) => number) | undefined;
}

const RelayReady = z
  .object({ port: z.number() })
  .transform(({ port }) => ({ url: `ws://${LOOPBACK}:${port}`, token: 'unchecked' }));

export function baseline(mode: Mode): Subject {
  const countStored = (folder: string): number =>
    countIn(join(folder, RELAY_DATABASE), 'SELECT count(*) FROM events');
  return {
    name: mode,
    traffic: { keyed: false, batch: 1 },
    start: (folder) =>
      startChild({ file: '.scratch/bench-relay.js', args: [mode, join(folder, RELAY_DATABASE)] }, RelayReady),
    countStored: mode === 'echo' ? undefined : countStored,
  };
}

export function hub(temporalCli: string, traffic: Traffic): Subject {
  return {
    name: (traffic.keyed ? 'hub with key and runId' : 'hub') + inBatches(traffic.batch),
    traffic,
    start: (folder) => startSupervisor(folder, temporalCli),
    // The supervisor's own events, such as node.online, have no session.
    countStored: (folder) => countIn(supervisorDatabase(folder), 'SELECT count(session_id) FROM events'),
  };
}

function inBatches(batch: number): string {
  return batch > 1 ? ', in batches' : '';
}
