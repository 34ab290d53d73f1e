import * as Flags from '@oclif/core/flags';
import { costCommand, unexplainedLines } from '../../protocol/commands/index.js';
import type { Cost } from '../../protocol/records/cost.js';
import { EXIT } from '../errors.js';
import { sanitizeLine } from '../terminal/text.js';
import type { CommandExtension } from './extension.js';

type CsvValue = string | number | null;

/** Prefixes text that starts like a formula with ', because spreadsheets evaluate it even inside quotes. */
function toCsvCell(value: CsvValue): string {
  if (typeof value !== 'string') return value === null ? '' : String(value);
  const text = sanitizeLine(value).replace(/^(?=\s*[=+\-@＝＋－＠])/, "'");
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function toCsv(cost: Cost): string {
  const lines: CsvValue[][] = [
    [
      cost.by,
      'tokens',
      'estimated_usd',
      'billed_usd',
      'unexplained_usd',
      'unpriced_tokens',
      'cut_off_calls',
      'approximate_usd',
    ],
    ...cost.rows.map((row) => [
      row.key,
      row.tokens,
      row.estimatedUsd,
      row.billedUsd,
      null,
      row.unpricedTokens,
      row.cutOffCalls,
      row.approximateUsd,
    ]),
    // Unexplained spend is part of billed_usd, so it gets its own column to avoid being summed twice.
    ...unexplainedLines(cost).map(({ key, billedUsd }) => [
      key,
      null,
      null,
      null,
      billedUsd,
      null,
      null,
      null,
    ]),
  ];
  return lines.map((line) => line.map(toCsvCell).join(',')).join('\n');
}

export const costExtension: CommandExtension = {
  flags: { csv: Flags.boolean({ description: 'Print the rows as CSV', exclusive: ['json'] }) },
  examples: ['cost month --by day --csv > month.csv'],
  override: {
    flag: 'csv',
    async run({ input, client, terminal }) {
      terminal.print(toCsv((await client.call(costCommand, input)).result));
      return EXIT.ok;
    },
  },
};
