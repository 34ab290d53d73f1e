import type { DayRange } from './days.js';
import { BillFailure } from './failure.js';
import { toMicroUsd } from './money.js';

/** One line of a provider's reply. */
export interface RawCharge {
  day: string;
  model: string | null;
  /** As the schemas of `money.ts` give it. */
  amount: bigint;
  currency: string;
}

/** What one model cost on one day. */
export interface BillLine {
  day: string;
  model: string | null;
  microUsd: number;
}

export interface Invoice {
  lines: BillLine[];
  /** The last day of the range that the provider has billed. */
  lastDay: string;
}

export interface BillReader {
  /** The settings that decide what the bill includes. When they change, all stored days are read again. */
  scope: string;
  /** Reads every page, or throws a BillFailure. */
  read(range: DayRange, signal: AbortSignal): Promise<Invoice>;
}

export function linesOf(charges: RawCharge[]): BillLine[] {
  const sums = new Map<string, RawCharge>();
  for (const charge of charges) {
    if (charge.currency.toUpperCase() !== 'USD') throw foreignCurrency(charge.currency);
    const key = JSON.stringify([charge.day, charge.model]);
    sums.set(key, { ...charge, amount: charge.amount + (sums.get(key)?.amount ?? 0n) });
  }
  return [...sums.values()].map(({ day, model, amount }) => ({ day, model, microUsd: toMicroUsd(amount) }));
}

function foreignCurrency(currency: string): BillFailure {
  const name = /^[a-z]{3}$/i.test(currency) ? currency.toUpperCase() : 'an unknown currency';
  return new BillFailure(
    `it is in ${name}, with no rate to US dollars`,
    'Hal counts only US dollars. Take the provider out of cost.providers; estimates and budgets work without its bill.',
  );
}
