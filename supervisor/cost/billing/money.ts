import * as z from 'zod';

/** Providers give fractions of a micro-dollar, so amounts are added up in 10^-18 dollars and rounded once. */
const PLACES = 18;
const MICRO_USD = 10n ** BigInt(PLACES - 6);
const DECIMAL = /^(-?)(\d{1,30})(?:\.(\d{1,60}))?(?:e([+-]?\d{1,4}))?$/i;
/** No day's line is this large, and sums of them stay safe integers. */
const LARGEST = 10n ** BigInt(PLACES + 8);

function exactly(text: string, places: number): bigint {
  const [, sign = '', whole = '', fraction = '', exponent = '0'] = DECIMAL.exec(text) ?? [];
  const digits = BigInt(sign + whole + fraction);
  const shift = places + Number(exponent) - fraction.length;
  return shift >= 0 ? digits * 10n ** BigInt(shift) : digits / 10n ** BigInt(-shift);
}

function amount(places: number): z.ZodType<bigint> {
  return z
    .union([z.string(), z.number().transform(String)])
    .pipe(z.string().regex(DECIMAL))
    .transform((text) => exactly(text, places))
    .pipe(z.bigint().gt(-LARGEST).lt(LARGEST));
}

export const dollars = amount(PLACES);
export const cents = amount(PLACES - 2);

/** Halves round away from zero, so that a credit cancels its charge. */
export function toMicroUsd(exact: bigint): number {
  const half = MICRO_USD / 2n;
  return Number((exact < 0n ? exact - half : exact + half) / MICRO_USD);
}
