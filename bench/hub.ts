import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { findTemporalCli } from '../supervisor/core/temporal/cli.js';
import type { Benchmark, Context, Figure } from './benchmark.js';
import { applyLoad, CONNECTIONS, type Measurement, WINDOW } from './hub/load.js';
import { baseline, hub, type Subject } from './hub/subjects.js';
import { median } from './support/statistics.js';

const TARGETS = { single: 0.75, batched: 1.2 };
const BATCH = 100;

/** A subject's measurements, one a round. */
interface Series {
  subject: Subject;
  rounds: Measurement[];
}

export const hubBenchmark: Benchmark = {
  name: 'hub',
  summary: `events stored and acknowledged; ${CONNECTIONS} nodes, each with ${WINDOW} frames of one event in flight, or two of ${BATCH}`,

  async run(context) {
    const temporalCli = await findTemporalCli({ onInstall: console.error, signal: context.signal });
    const group = seriesOf(baseline('group'));
    const hubs = [1, BATCH].flatMap((batch) =>
      [false, true].map((keyed) => seriesOf(hub(temporalCli, { keyed, batch }))),
    );
    const all = [seriesOf(baseline('echo')), seriesOf(baseline('row')), group, ...hubs];

    for (let round = 1; round <= context.rounds; round++) {
      for (const { subject, rounds } of all) rounds.push(await measure(subject, context));
      console.error(`Round ${round} of ${context.rounds}: ${all.map(describeLatest).join(', ')}`);
    }

    return [...all.map(throughputFigure), ...hubs.map((series) => ratioFigure(series, group))];
  },
};

function seriesOf(subject: Subject): Series {
  return { subject, rounds: [] };
}

/** With a new process and an empty database, and with no other subject running. */
async function measure(subject: Subject, context: Context): Promise<Measurement> {
  context.signal.throwIfAborted();
  const folder = mkdtempSync(join(context.folder, 'round-'));
  const server = await subject.start(folder);
  const measurement = await applyLoad(server.ready, subject.traffic, context.signal).finally(() =>
    server.stop(),
  );

  const stored = subject.countStored?.(folder);
  if (stored !== undefined && stored !== measurement.acknowledged) {
    throw new Error(`${subject.name} acknowledged ${measurement.acknowledged} events, but stored ${stored}.`);
  }
  return measurement;
}

/** Round by round, because a machine's speed drifts more between minutes than within one. */
function ratios(series: Series, reference: Series): number[] {
  return series.rounds.map(
    ({ eventsPerSecond }, round) => eventsPerSecond / (reference.rounds[round]?.eventsPerSecond ?? NaN),
  );
}

function ratioFigure(series: Series, reference: Series): Figure {
  const values = ratios(series, reference);
  const least = series.subject.traffic.batch > 1 ? TARGETS.batched : TARGETS.single;
  const range = `${Math.min(...values).toFixed(2)} to ${Math.max(...values).toFixed(2)}`;
  return {
    name: `${series.subject.name} ÷ ${reference.subject.name}`,
    value: `${median(values).toFixed(2)} × (${range})`,
    target: { text: `≥ ${least} ×`, met: median(values) >= least },
  };
}

function throughputFigure({ subject, rounds }: Series): Figure {
  const typical = (field: keyof Measurement): string => whole(median(rounds.map((round) => round[field])));
  const latency = `p50 ${typical('p50Ms')} ms, p99 ${typical('p99Ms')} ms`;
  return {
    name: subject.name,
    value: `${typical('eventsPerSecond')}/s of ${typical('bytesPerEvent')} B, ${latency}`,
  };
}

function describeLatest({ subject, rounds }: Series): string {
  return `${subject.name} ${whole(rounds.at(-1)?.eventsPerSecond ?? NaN)}/s`;
}

function whole(value: number): string {
  return Math.round(value).toLocaleString('en');
}
