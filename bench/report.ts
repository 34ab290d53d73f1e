import { arch, availableParallelism, cpus, loadavg, release, totalmem, type } from 'node:os';
import { plural } from '../protocol/text.js';
import type { Figure } from './benchmark.js';

const TITLES = ['Figure', 'Measured', 'Target', 'Result'];

/** With the load, as a busy machine spoils every figure. */
export function describeHardware(): string {
  return [
    `${cpus()[0]?.model ?? 'Unknown CPU'}, ${plural(availableParallelism(), 'core')}`,
    `${Math.round(totalmem() / 2 ** 30)} GiB`,
    `${type()} ${release()} ${arch()}`,
    `Node ${process.versions.node}`,
    `load ${loadavg()[0]?.toFixed(2)}`,
  ].join('; ');
}

export function drawFigures(figures: Figure[]): string {
  const rows = [TITLES, ...figures.map(cellsOf)];
  const widths = TITLES.map((_title, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const drawRow = (row: string[]): string =>
    row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ');
  return rows.map((row) => drawRow(row).trimEnd()).join('\n');
}

function cellsOf({ name, value, target }: Figure): string[] {
  return target ? [name, value, target.text, target.met ? 'met' : 'missed'] : [name, value];
}
