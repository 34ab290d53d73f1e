import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Cost } from '../protocol/records/cost.js';
import { findTemporalCli } from '../supervisor/core/temporal/cli.js';
import type { Benchmark, Figure } from './benchmark.js';
import type { Child } from './support/child.js';
import { type HubAddress, SimulatedNode } from './support/simulated-node.js';
import { median } from './support/statistics.js';
import { startSupervisor } from './support/supervisor.js';

const SIZES = [100_000, 1_000_000];
const TARGET_RATIO = 1.5;
const NODES = 20;
const MODELS = 5;
const CALLS_IN_A_RUN = 200;
const IN_FLIGHT = 5000;
const REPORTS_IN_A_ROUND = 40;

export const costBenchmark: Benchmark = {
  name: 'cost',
  summary: "a month's cost report over a million usage rows, beside one over 100,000",

  async run({ folder, rounds, signal }) {
    const temporalCli = await findTemporalCli({ onInstall: () => {} });
    const supervisors: Child<HubAddress>[] = [];
    try {
      for (const size of SIZES) {
        mkdirSync(join(folder, String(size)));
        const supervisor = await startSupervisor(join(folder, String(size)), temporalCli);
        supervisors.push(supervisor);
        await fill(supervisor.ready, size, signal);
      }
      const figures: Figure[] = [];
      for (const by of ['model', 'project', 'day', 'run'])
        figures.push(
          await compare(
            supervisors.map(({ ready }) => ready),
            by,
            rounds,
          ),
        );
      return figures;
    } finally {
      for (const supervisor of supervisors) await supervisor.stop();
    }
  },
};

/** Over the real wire, spread over this month so far. Ten times the rows are ten times the runs. */
async function fill(address: HubAddress, size: number, signal: AbortSignal): Promise<void> {
  const now = new Date();
  const start = new Date(now.getFullYear(), now.getMonth(), 1).getTime();
  const nodes = Array.from({ length: NODES }, (_, index) => new SimulatedNode(`node-${index}`));
  await Promise.all(nodes.map((node) => node.connect(address)));

  for (let row = 0; row < size; row++) {
    const run = Math.floor(row / CALLS_IN_A_RUN);
    const node = nodes[run % NODES];
    const at = new Date(start + ((now.getTime() - start) * row) / size).toISOString();
    const data = {
      messageId: `m${row}`,
      model: `acme/m${run % MODELS}`,
      tokens: { input: 900, output: 100 },
      costUsd: 0.0001,
    };
    node?.emit({
      type: 'session.usage',
      at,
      project: node.project,
      runId: `r${run}`,
      sessionId: `s${run}`,
      data,
    });

    if ((row + 1) % IN_FLIGHT !== 0) continue;
    for (const each of nodes)
      while (each.acknowledged < each.sent) await once(each.changes, 'ack', { signal });
  }
  for (const node of nodes) node.disconnect();
}

async function timeReport({ url, token }: HubAddress, by: string, size: number): Promise<number> {
  const startedAt = performance.now();
  const response = await fetch(`${url}/api/v1/cost?period=month&by=${by}`, {
    headers: { authorization: `Bearer ${token}` },
  });
  const body = await response.text();
  const elapsedMs = performance.now() - startedAt;

  const tokens = Cost.parse(JSON.parse(body)).rows.reduce((sum, row) => sum + (row.tokens ?? 0), 0);
  if (tokens !== size * 1000) throw new Error(`The report has ${tokens} tokens, of ${size * 1000}.`);
  return elapsedMs;
}

/** The two take turns, so that the machine's moods hit both. */
async function compare(addresses: HubAddress[], by: string, rounds: number): Promise<Figure> {
  const times = SIZES.map((): number[] => []);
  for (let report = 0; report < rounds * REPORTS_IN_A_ROUND; report++) {
    for (const [index, address] of addresses.entries())
      times[index]?.push(await timeReport(address, by, SIZES[index] ?? 0));
  }
  const [small = NaN, large = NaN] = times.map(median);
  return {
    name: `By ${by}`,
    value: `${large.toFixed(1)} ms beside ${small.toFixed(1)} ms: ${(large / small).toFixed(2)} ×`,
    // That answer has a row for each run, so it is ten times as long.
    target:
      by === 'run' ? undefined : { text: `at most ${TARGET_RATIO} ×`, met: large / small <= TARGET_RATIO },
  };
}
