import { setMaxListeners } from 'node:events';
import { mkdtempSync, rmSync, statfsSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { packageFile } from '../platform/paths.js';
import { HalError, messageOf } from '../protocol/errors.js';
import type { Benchmark, Context } from './benchmark.js';
import { costBenchmark } from './cost.js';
import { dashboardBenchmark } from './dashboard.js';
import { fleetBenchmark } from './fleet.js';
import { footprintBenchmark } from './footprint.js';
import { forecastBenchmark } from './forecast.js';
import { historyBenchmark } from './history.js';
import { hubBenchmark } from './hub.js';
import { queueBenchmark } from './queue.js';
import { recoveryBenchmark } from './recovery.js';
import { describeHardware, drawFigures } from './report.js';
import { repositoryBenchmark } from './repository.js';
import { teamBenchmark } from './team.js';

const BENCHMARKS: Benchmark[] = [
  hubBenchmark,
  fleetBenchmark,
  queueBenchmark,
  historyBenchmark,
  footprintBenchmark,
  recoveryBenchmark,
  teamBenchmark,
  repositoryBenchmark,
  costBenchmark,
  forecastBenchmark,
  dashboardBenchmark,
];

const TMPFS_MAGIC = 0x01021994;

type Size = Pick<Context, 'rounds' | 'minutes'>;

function benchmarkNamed(name: string): Benchmark {
  const benchmark = BENCHMARKS.find((candidate) => candidate.name === name);
  if (benchmark) return benchmark;
  throw new Error(
    `No benchmark is named "${name}". Choose from: ${BENCHMARKS.map((known) => known.name).join(', ')}.`,
  );
}

function readCommandLine(): { benchmarks: Benchmark[]; size: Size } {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { rounds: { type: 'string', default: '5' }, minutes: { type: 'string', default: '5' } },
  });
  const rounds = Number(values.rounds);
  if (!Number.isInteger(rounds) || rounds < 1) throw new Error('--rounds must be a whole number from 1.');
  const minutes = Number(values.minutes);
  if (!(minutes > 0)) throw new Error('--minutes must be a number above 0.');
  return {
    benchmarks: positionals.length > 0 ? positionals.map(benchmarkNamed) : BENCHMARKS,
    size: { rounds, minutes },
  };
}

/** In the checkout, because the system's temporary folder is often in memory, where fsync is free. */
function makeFolder(): string {
  const parent = packageFile('.scratch');
  if (statfsSync(parent).type === TMPFS_MAGIC)
    throw new Error(`${parent} is in memory. Use a checkout on a disk.`);
  return mkdtempSync(`${parent}/bench-`);
}

async function run(benchmark: Benchmark, size: Size, signal: AbortSignal): Promise<void> {
  console.log(`\n${benchmark.name}: ${benchmark.summary}\n`);
  const folder = makeFolder();
  try {
    console.log(`\n${drawFigures(await benchmark.run({ ...size, folder, signal }))}`);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

const stop = new AbortController();
// Each simulated node waits on it.
setMaxListeners(0, stop.signal);
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stop.abort());

try {
  const { benchmarks, size } = readCommandLine();
  console.log(describeHardware());
  for (const benchmark of benchmarks) await run(benchmark, size, stop.signal);
} catch (error) {
  const explanation = error instanceof HalError ? error.explanation : messageOf(error);
  console.error(`bench: ${stop.signal.aborted ? 'Interrupted.' : explanation}`);
  process.exitCode = 1;
}
