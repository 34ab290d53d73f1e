import { execFileSync } from 'node:child_process';
import type { Figure } from '../benchmark.js';
import { median } from './statistics.js';

/** The subjects take turns, so that the machine's moods hit all alike. Gives each one's median, in milliseconds. */
export async function medianTimes(turns: number, subjects: (() => Promise<unknown>)[]): Promise<number[]> {
  const times = subjects.map((): number[] => []);
  for (let turn = 0; turn < turns; turn++) {
    for (const [index, subject] of subjects.entries()) {
      const startedAt = performance.now();
      await subject();
      times[index]?.push(performance.now() - startedAt);
    }
  }
  return times.map(median);
}

export function ratioFigure(
  name: string,
  measured: number,
  reference: number,
  most: number,
  unit: string = 'ms',
): Figure {
  const ratio = measured / reference;
  return {
    name,
    value: `${measured.toFixed(1)} ${unit} beside ${reference.toFixed(1)} ${unit}: ${ratio.toFixed(2)} ×`,
    target: { text: `≤ ${most} ×`, met: ratio <= most },
  };
}

/** In millions of bytes, with the pages that it shares with other processes. */
export function residentMegabytes(pid: number): number {
  return (Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)], { encoding: 'utf8' })) * 1024) / 1e6;
}
