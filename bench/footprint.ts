import { cpuTimeMs, identify } from '../platform/processes.js';
import { pause } from '../platform/waiting.js';
import { byPrompt, REPORT_DONE } from '../test/support/model.js';
import type { Program } from '../test/support/program.js';
import { Stack } from '../test/support/stack.js';
import type { Benchmark, Figure } from './benchmark.js';
import { medianTimes, ratioFigure, residentMegabytes } from './support/measuring.js';

const SETTLE_MS = 30_000;
const IDLE_MS = 30_000;
const CALLS_IN_A_ROUND = 4;
const TARGETS = { megabytes: 80, cpuPercent: 1, starts: 5 };

export const footprintBenchmark: Benchmark = {
  name: 'footprint',
  summary: 'what an idle agent takes without its harness, and how long `halctl status` takes',

  async run({ folder, rounds, signal }) {
    process.env.TMPDIR = folder;
    const stack = await Stack.start({ projects: { app: {} } });
    try {
      stack.machine.teach('app', byPrompt([REPORT_DONE]));
      await stack.api.reaches((await stack.api.start('app')).id, 'done');
      await pause(SETTLE_MS, signal);
      return [...(await measureIdle(stack.agent.pid, signal)), await measureHalctl(stack, rounds)];
    } finally {
      await stack.destroy();
    }
  },
};

async function measureIdle(pid: number, signal: AbortSignal): Promise<Figure[]> {
  const agent = [identify(pid)].filter((found) => found !== undefined);
  const before = cpuTimeMs(agent);
  await pause(IDLE_MS, signal);
  const [percent, megabytes] = [(100 * (cpuTimeMs(agent) - before)) / IDLE_MS, residentMegabytes(pid)];

  return [
    {
      name: "The agent's memory, after a run",
      value: `${megabytes.toFixed(0)} MB`,
      target: { text: `< ${TARGETS.megabytes} MB`, met: megabytes < TARGETS.megabytes },
    },
    {
      name: 'Its share of a core',
      value: `${percent.toFixed(2)} %`,
      target: { text: `< ${TARGETS.cpuPercent} %`, met: percent < TARGETS.cpuPercent },
    },
  ];
}

async function measureHalctl(stack: Stack, rounds: number): Promise<Figure> {
  async function succeed(program: Program): Promise<void> {
    if ((await program.exited) !== 0) throw new Error(program.output);
  }

  const [bare = NaN, status = NaN] = await medianTimes(rounds * CALLS_IN_A_ROUND, [
    () => succeed(stack.machine.launch({ executable: process.execPath }, ['-e', '0'])),
    () => succeed(stack.halctl('status')),
  ]);
  return ratioFigure('`halctl status`, beside `node -e 0`', status, bare, TARGETS.starts);
}
