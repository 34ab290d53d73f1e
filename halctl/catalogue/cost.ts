import * as Flags from '@oclif/core/flags';
import { costCommand, unexplainedLines } from '../../protocol/commands/index.js';
import type { Cost } from '../../protocol/records/cost.js';
import { EXIT } from '../failure.js';
import { safeLine } from '../terminal/text.js';
import type { Extension } from './extension.js';

type Value = string | number | null;

/** A spreadsheet runs a cell that begins like a formula, also inside quotes. An unknown figure is an empty cell. */
function cellOf(value: Value): string {
  if (typeof value !== 'string') return value === null ? '' : String(value);
  const text = safeLine(value).replace(/^(?=\s*[=+\-@＝＋－＠])/, "'");
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function csvOf(cost: Cost): string {
  const lines: Value[][] = [
    [cost.by, 'tokens', 'estimated_usd', 'billed_usd', 'unexplained_usd', 'unpriced_tokens', 'cut_off_calls'],
    ...cost.rows.map((row) => [
      row.key,
      row.tokens,
      row.estimatedUsd,
      row.billedUsd,
      null,
      row.unpricedTokens,
      row.cutOffCalls,
    ]),
    // In a column of its own, so that summing a column never counts it twice.
    ...unexplainedLines(cost).map(({ key, billedUsd }) => [key, null, null, null, billedUsd, null, null]),
  ];
  return lines.map((line) => line.map(cellOf).join(',')).join('\n');
}

export const costExtension: Extension = {
  flags: { csv: Flags.boolean({ description: 'Print the rows as CSV', exclusive: ['json'] }) },
  examples: ['cost month --by day --csv > month.csv'],
  mode: {
    flag: 'csv',
    async run({ input, client, terminal }) {
      terminal.print(csvOf((await client.call(costCommand, input)).result));
      return EXIT.fine;
    },
  },
};
