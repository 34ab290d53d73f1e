import { mkdtempSync, rmSync, statfsSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { packageFile } from '../platform/paths.js';
import { HalError, messageOf } from '../protocol/errors.js';
import type { Benchmark } from './benchmark.js';
import { costBenchmark } from './cost.js';
import { dashboardBenchmark } from './dashboard.js';
import { forecastBenchmark } from './forecast.js';
import { hubBenchmark } from './hub.js';
import { recoveryBenchmark } from './recovery.js';
import { describeHardware, drawFigures } from './report.js';

const BENCHMARKS: Benchmark[] = [
  hubBenchmark,
  recoveryBenchmark,
  costBenchmark,
  forecastBenchmark,
  dashboardBenchmark,
];

const TMPFS_MAGIC = 0x01021994;

function benchmarkNamed(name: string): Benchmark {
  const benchmark = BENCHMARKS.find((candidate) => candidate.name === name);
  if (benchmark) return benchmark;
  throw new Error(
    `No benchmark is named "${name}". Choose from: ${BENCHMARKS.map((known) => known.name).join(', ')}.`,
  );
}

function readCommandLine(): { benchmarks: Benchmark[]; rounds: number } {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { rounds: { type: 'string', default: '5' } },
  });
  const rounds = Number(values.rounds);
  if (!Number.isInteger(rounds) || rounds < 1) throw new Error('--rounds must be a whole number from 1.');
  return { benchmarks: positionals.length > 0 ? positionals.map(benchmarkNamed) : BENCHMARKS, rounds };
}

/** In the checkout, because the system's temporary folder is often in memory, where fsync is free. */
function makeFolder(): string {
  const parent = packageFile('.scratch');
  if (statfsSync(parent).type === TMPFS_MAGIC)
    throw new Error(`${parent} is in memory. Use a checkout on a disk.`);
  return mkdtempSync(`${parent}/bench-`);
}

async function run(benchmark: Benchmark, rounds: number, signal: AbortSignal): Promise<void> {
  console.log(`\n${benchmark.name}: ${benchmark.summary}\n`);
  const folder = makeFolder();
  try {
    console.log(`\n${drawFigures(await benchmark.run({ rounds, folder, signal }))}`);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

const stop = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stop.abort());

try {
  const { benchmarks, rounds } = readCommandLine();
  console.log(describeHardware());
  for (const benchmark of benchmarks) await run(benchmark, rounds, stop.signal);
} catch (error) {
  const explanation = error instanceof HalError ? error.explanation : messageOf(error);
  console.error(`bench: ${stop.signal.aborted ? 'Interrupted.' : explanation}`);
  process.exitCode = 1;
}
