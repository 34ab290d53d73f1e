import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { cpuTimeMs, identify } from '../platform/processes.js';
import { pause, pollFor } from '../platform/waiting.js';
import { startCommand } from '../protocol/commands/index.js';
import { findTemporalCli } from '../supervisor/core/temporal/cli.js';
import type { Benchmark } from './benchmark.js';
import { FleetNode } from './fleet/fleet-node.js';
import { medianTimes, ratioFigure } from './support/measuring.js';
import { call, countIn, startSupervisor, supervisorDatabase } from './support/supervisor.js';

const [FEW, MANY] = [300, 3000];
const TIMED_STARTS = 30;
const WINDOW_MS = 10_000;
const QUIET_PERCENT = 15;
const LONGEST_WAIT_MS = 5 * 60_000;
const TARGETS = { cpuPercent: 10, starts: 1.5 };

const ProcessRecord = z.object({ process: z.object({ pid: z.number() }) });

export const queueBenchmark: Benchmark = {
  name: 'queue',
  summary: `${MANY} runs with real workflows, in line for one directory`,

  async run({ folder, signal }) {
    const supervisor = await startSupervisor(folder, await findTemporalCli({ onInstall: console.error }));
    const node = new FleetNode('queue', () => {});
    try {
      await node.wire.connect(supervisor.ready);
      const temporal = ProcessRecord.parse(
        JSON.parse(readFileSync(join(folder, 'supervisor/temporal/process.json'), 'utf8')),
      );
      const processes = [supervisor.pid, temporal.process.pid].flatMap((pid) => identify(pid) ?? []);
      const start = (): Promise<unknown> =>
        call(supervisor.ready, startCommand, { project: node.wire.project, goal: 'Wait.', queue: true });

      async function cpuPercent(): Promise<number> {
        const before = cpuTimeMs(processes);
        await pause(WINDOW_MS, signal);
        return (100 * (cpuTimeMs(processes) - before)) / WINDOW_MS;
      }

      /** Gives the time of a start, and the share of a core once every workflow has taken its first step. */
      async function measureAt(size: number): Promise<{ startMs: number; percent: number }> {
        const count = (table: string): number =>
          countIn(supervisorDatabase(folder), `SELECT count(*) FROM ${table}`);
        for (let runs = count('runs'); runs < size && !signal.aborted; runs++) await start();
        const isQuiet = async (): Promise<boolean> =>
          count('workflows WHERE NOT started') === 0 && (await cpuPercent()) < QUIET_PERCENT;
        await pollFor(isQuiet, { timeoutMs: LONGEST_WAIT_MS, signal });
        signal.throwIfAborted();

        const percent = await cpuPercent();
        const [startMs = NaN] = await medianTimes(TIMED_STARTS, [start]);
        return { startMs, percent };
      }

      const [few, many] = [await measureAt(FEW), await measureAt(MANY)];
      return [
        {
          name: 'The supervisor and Temporal at rest, as a share of a core',
          value: `${many.percent.toFixed(1)} %, and ${few.percent.toFixed(1)} % with ${FEW}`,
          target: { text: `< ${TARGETS.cpuPercent} %`, met: many.percent < TARGETS.cpuPercent },
        },
        ratioFigure(`\`start\`, beside the same with ${FEW}`, many.startMs, few.startMs, TARGETS.starts),
      ];
    } finally {
      node.wire.disconnect();
      await supervisor.stop();
    }
  },
};
