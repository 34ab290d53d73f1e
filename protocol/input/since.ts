import * as z from 'zod';

const DURATION = /^(\d+(?:\.\d+)?)([smhdw])$/;
const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

/** A time of day needs an offset, because the supervisor's time zone may differ from the user's. */
const IsoTime = z.union([
  z.iso.date(),
  z.iso.datetime({ offset: true }),
  z.iso.datetime({ offset: true, precision: -1 }),
]);

export const Since = z
  .string()
  .refine(
    (text) => DURATION.test(text) || IsoTime.safeParse(text).success,
    'must be a duration such as 12h or 2d, or an ISO time such as 2026-03-01T18:00Z',
  );

/** Reads a duration such as `5m`. */
export function parseDurationMs(duration: string): number | undefined {
  const [, amount, unit = ''] = DURATION.exec(duration) ?? [];
  const seconds = UNIT_SECONDS[unit];
  return seconds === undefined ? undefined : Number(amount) * seconds * 1000;
}

/** The moment that a valid `Since` names. */
export function momentOf(since: string, now: Date): Date {
  const agoMs = parseDurationMs(since);
  return agoMs === undefined ? new Date(since) : new Date(Math.max(0, now.getTime() - agoMs));
}
