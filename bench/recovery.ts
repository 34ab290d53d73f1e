import { pause, pollFor } from '../platform/waiting.js';
import { Stack } from '../test/support/stack.js';
import type { Benchmark, Context, Figure } from './benchmark.js';
import { median } from './support/statistics.js';

const PROJECT = 'restless';
const TARGET_MS = 5000;
const GIVE_UP_MS = 60_000;
const POLL_MS = 10;

/** Long enough for the agent to be redialling at its slowest. */
const DOWNTIME_MS = 5000;

/** The model only ever says that it has stopped, so the run is resumed again and again. */
const ENDLESS_RESUMES = {
  resume_on_idle: { idle_threshold_minutes: 0.002, max_retries: 10_000 },
  max_prompts: 10_000,
};

interface Crash {
  name: string;
  killsTemporal: boolean;
}

const CRASHES: Crash[] = [
  { name: 'supervisor killed', killsTemporal: false },
  { name: 'supervisor and Temporal killed', killsTemporal: true },
];

export const recoveryBenchmark: Benchmark = {
  name: 'recovery',
  summary:
    "after kill -9, from the new supervisor's first 200 on /healthz to a run's next prompt at the model",

  async run(context) {
    const projects = { [PROJECT]: { auto_intervention: ENDLESS_RESUMES } };
    const stack = await Stack.start({ projects, root: context.folder });
    try {
      stack.machine.teach(PROJECT, () => ({ text: 'Stopping here.' }));
      await stack.api.start(PROJECT);

      const figures: Figure[] = [];
      for (const crash of CRASHES) figures.push(...figuresOf(crash, await measure(stack, crash, context)));
      return figures;
    } finally {
      await stack.destroy();
    }
  },
};

async function measure(stack: Stack, crash: Crash, { rounds, signal }: Context): Promise<number[]> {
  const delaysMs: number[] = [];
  for (let round = 1; round <= rounds; round++) {
    await reachRandomMoment(stack, signal);
    await kill(stack, crash);
    await pause(DOWNTIME_MS, signal);
    signal.throwIfAborted();

    const delayMs = await restart(stack, signal);
    delaysMs.push(delayMs);
    console.error(`Round ${round} of ${rounds}, ${crash.name}: ${seconds(delayMs)}`);
  }
  return delaysMs;
}

/** Anywhere between two prompts, so that kills meet timers, activities and workflow tasks. */
async function reachRandomMoment(stack: Stack, signal: AbortSignal): Promise<void> {
  const earlier = await nextPrompt(stack, signal);
  const later = await nextPrompt(stack, signal);
  await pause(Math.random() * (later - earlier), signal);
}

async function kill(stack: Stack, { killsTemporal }: Crash): Promise<void> {
  const temporal = await stack.pidOf('temporal');
  stack.supervisor.signal('SIGKILL');
  if (killsTemporal) process.kill(temporal, 'SIGKILL');
  await stack.supervisor.exited;
}

/** Gives the milliseconds from the supervisor's first answer to the next prompt. */
async function restart(stack: Stack, signal: AbortSignal): Promise<number> {
  const [healthyAt, promptedAt] = await Promise.all([
    timeOf('/healthz answered', () => isHealthy(stack), signal),
    nextPrompt(stack, signal),
    stack.startSupervisor(),
  ]);
  return promptedAt - healthyAt;
}

async function isHealthy({ api }: Stack): Promise<boolean> {
  const response = await fetch(`${api.url}/healthz`).catch(() => undefined);
  await response?.body?.cancel();
  return response?.status === 200;
}

async function nextPrompt({ machine }: Stack, signal: AbortSignal): Promise<number> {
  const before = machine.calls(PROJECT).length;
  return timeOf('a prompt reached the model', () => machine.calls(PROJECT).length > before, signal);
}

async function timeOf(
  event: string,
  hasHappened: () => boolean | Promise<boolean>,
  signal: AbortSignal,
): Promise<number> {
  if (await pollFor(hasHappened, { timeoutMs: GIVE_UP_MS, intervalMs: POLL_MS, signal })) {
    return performance.now();
  }
  throw new Error(`${seconds(GIVE_UP_MS)} passed before ${event}.`);
}

function figuresOf({ name }: Crash, delaysMs: number[]): Figure[] {
  const worstMs = Math.max(...delaysMs);
  const target = { text: `≤ ${seconds(TARGET_MS)}`, met: worstMs <= TARGET_MS };
  return [
    { name: `${name}, median`, value: seconds(median(delaysMs)) },
    { name: `${name}, worst`, value: seconds(worstMs), target },
  ];
}

function seconds(milliseconds: number): string {
  return `${(milliseconds / 1000).toFixed(1)} s`;
}
