import { findTemporalCli } from '../supervisor/core/temporal/cli.js';
import type { Benchmark } from './benchmark.js';
import { EVENTS_A_SECOND, Fleet, NODES, RUNS } from './fleet/fleet.js';
import { measureReconnection } from './fleet/reconnection.js';
import { measureSteady } from './fleet/steady.js';

export const fleetBenchmark: Benchmark = {
  name: 'fleet',
  summary: `${NODES} nodes with five sessions each, ${RUNS} of them runs, sending ${EVENTS_A_SECOND} events a second`,

  async run(context) {
    const fleet = new Fleet(context, await findTemporalCli({ onInstall: console.error }));
    try {
      await fleet.start();
      return [...(await measureSteady(fleet, context)), ...(await measureReconnection(fleet, context))];
    } finally {
      await fleet.stop();
    }
  },
};
