import parseDuration from 'parse-duration';
import { retryAfterMs } from '../http/retry-after.js';
import { type Fields, type ProviderFailure, valuesOf } from './failure.js';

const MINUTE_MS = 60_000;
/** A larger count since 1970 is in milliseconds. */
const LARGEST_EPOCH_SECONDS = 1e11;
/** A smaller count is a duration in some unit, and no point in time. */
const SMALLEST_EPOCH_SECONDS = 1e9;

const IN_A_WHILE = /\b(?:retry|try again|resets?) (?:in|after) ((?:[\d.]+ ?[a-z]+,? ?(?:and )?){1,4})/i;
/** Codex gives the machine's local time, with a day only if that is not today. */
const AT_LOCAL_TIME = /try again at (?:([a-z]{3} \d\d?)[a-z]{2}(, \d{4}) )?(\d\d?:\d\d [AP]M)/i;
const ON_DAY = /regain access on (\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC/i;

/** When the provider takes calls again, if it says so in a way that can be read. Its fields come before its wording. */
export function resetTimeOf(
  failure: ProviderFailure,
  fields: Fields,
  wording: string,
  at: number,
): number | undefined {
  const after = (milliseconds?: number | null): number => at + (milliseconds ?? NaN);
  const candidates = [
    // A duration holds whatever the node's clock says. The limit's own fields outrank headers, which a gateway may add.
    ...valuesOf(fields, 'resetsinseconds').map((seconds) => after(Number(seconds) * 1000)),
    ...valuesOf(fields, 'resetsat').map(timeOf),
    ...valuesOf(fields, 'retryafterms').map((milliseconds) => after(Number(milliseconds))),
    ...valuesOf(fields, 'retryafter').map((header) => after(retryAfterMs(header, at))),
    ...valuesOf(fields, 'retrydelay').map((duration) => after(parseDuration(duration))),
    ...valuesOf(fields, 'xratelimitreset').map(timeOf),
    after(failure.retryAfterMs),
    after(parseDuration(IN_A_WHILE.exec(wording)?.[1])),
    spokenTimeIn(wording, at),
  ];
  return candidates.find((time) => !Number.isNaN(new Date(time).getTime()));
}

function timeOf(value: string): number {
  const count = Number(value);
  if (Number.isNaN(count)) return /^\d{4}-/.test(value) ? Date.parse(value) : NaN;
  if (count < SMALLEST_EPOCH_SECONDS) return NaN;
  return count > LARGEST_EPOCH_SECONDS ? count : count * 1000;
}

function spokenTimeIn(wording: string, at: number): number {
  const [, utcDay, utcTime] = ON_DAY.exec(wording) ?? [];
  if (utcDay) return Date.parse(`${utcDay}T${utcTime}Z`);

  const [, day = new Date(at).toDateString(), year = '', time] = AT_LOCAL_TIME.exec(wording) ?? [];
  // Its seconds are cut off.
  return time ? Date.parse(`${day}${year} ${time}`) + MINUTE_MS : NaN;
}
