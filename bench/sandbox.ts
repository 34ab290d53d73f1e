import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { findProcessesByEnv } from '../platform/processes.js';
import { byPrompt, REPORT_DONE, shell } from '../test/support/model.js';
import { Stack } from '../test/support/stack.js';
import type { Benchmark, Figure } from './benchmark.js';
import { medianTimes } from './support/measuring.js';

const COMMANDS = 30;
const SAMPLES = 200;
const TARGETS = { commandMs: 15, runPercent: 10, megabytes: 30 };

export const sandboxBenchmark: Benchmark = {
  name: 'sandbox',
  summary: `what the sandbox adds to a command, to a run of ${COMMANDS} commands, and to a run's memory`,

  async run({ rounds }) {
    const stack = await Stack.start({
      projects: { inside: {}, outside: { sandbox: { enabled: false } }, idle: {} },
    });
    try {
      return [await measureRuns(stack, rounds), ...(await measureOpenRun(stack))];
    } finally {
      await stack.destroy();
    }
  },
};

function figureOf(name: string, value: number, unit: string, most: number, detail: string = ''): Figure {
  return {
    name,
    value: `${value.toFixed(1)} ${unit}${detail}`,
    target: { text: `≤ ${most} ${unit}`, met: value <= most },
  };
}

async function measureRuns({ api, machine }: Stack, rounds: number): Promise<Figure> {
  const steps = Array.from({ length: COMMANDS }, (_, index) => shell(`echo ${index} >> work.txt`));
  const runs = ['outside', 'inside'].map((project) => {
    machine.teach(project, byPrompt([...steps, REPORT_DONE]));
    return async (): Promise<unknown> =>
      api.reaches((await api.start(project, { verify: 'true' })).id, 'done');
  });
  for (const warmUp of runs) await warmUp();
  const [outside = NaN, inside = NaN] = await medianTimes(rounds, runs);
  const times = ` (${(inside / 1000).toFixed(2)} s against ${(outside / 1000).toFixed(2)} s)`;
  return figureOf(
    `a run of ${COMMANDS} commands`,
    100 * (inside / outside - 1),
    '%',
    TARGETS.runPercent,
    times,
  );
}

async function measureOpenRun({ api, machine }: Stack): Promise<Figure[]> {
  machine.teach('idle', byPrompt([shell('touch began; sleep 100')]));
  const { id } = await api.start('idle');
  await api.until('its command', () => machine.repository('idle').has('began'));

  const launcher = machine.path('hal/agent/sandboxes', id, 'scripts/command');
  const [bare = NaN, launched = NaN] = await medianTimes(SAMPLES, [
    () => promisify(execFile)('bash', ['-c', 'true']),
    () => promisify(execFile)(launcher, ['bash', '-c', 'true']),
  ]);
  const read = (pid: number, file: string): string => readFileSync(`/proc/${pid}/${file}`, 'utf8');
  const kilobytes = findProcessesByEnv('HAL_TEST', [machine.root])
    .filter(({ pid }) =>
      /bwrap\0--(userns|unshare-user\0--unshare-pid)|^sleep\0infinity/.test(read(pid, 'cmdline')),
    )
    .reduce((sum, { pid }) => sum + Number(/VmRSS:\s*(\d+)/.exec(read(pid, 'status'))?.[1]), 0);
  return [
    figureOf('a command', launched - bare, 'ms', TARGETS.commandMs),
    figureOf('its processes, during a command', kilobytes / 1024, 'MB', TARGETS.megabytes),
  ];
}
