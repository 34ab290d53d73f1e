import { oneLine } from '../text.js';
import type { TurnError } from '../turns.js';
import { type Fields, fieldsOf, type ProviderFailure, valuesOf } from './failure.js';
import { resetTimeOf } from './reset-time.js';
import { type Rule, RULES } from './rules.js';

/** A rate limit that lasts this long is waited out as a usage limit, with no slot and no retries. */
const LONG_WAIT_MS = 5 * 60_000;
const MAX_WORDING = 2000;

const CODE_FIELDS = [
  'type',
  'code',
  'status',
  'reason',
  'errortype',
  'xamznerrortype',
  'errorkind',
  'codexerrorinfo',
  'quotaid',
  'ratelimittype',
];

/** Classifies a provider's error for every harness. `at` is when it came. The cause decides the rung of the retry ladder. */
export function classifyProviderError(failure: ProviderFailure, at: number): TurnError {
  const fields = fieldsOf(failure);
  const wording = valuesOf(fields, 'message', 'error', 'detail', 'details').join('\n').slice(0, MAX_WORDING);
  const message = oneLine(valuesOf(fields, 'message')[0] || failure.message, 300);
  const resetsAt = resetTimeOf(failure, fields, wording, at);
  const waitMs = resetsAt === undefined ? undefined : resetsAt - at;
  const isLongWait = waitMs !== undefined && waitMs >= LONG_WAIT_MS;
  const rule = ruleFor(failure, fields, wording, resetsAt !== undefined);
  const cause = rule?.cause ?? 'provider';

  if (cause === 'usage_limit' || (cause === 'rate_limit' && isLongWait)) {
    const hasEnd = resetsAt !== undefined && (isLongWait || !rule?.lastsTheDay);
    return {
      cause: 'usage_limit',
      message,
      resetsAt: hasEnd ? new Date(resetsAt).toISOString() : undefined,
      scope: cause === 'rate_limit' || rule?.perModel ? 'model' : 'provider',
    };
  }
  return { cause, message, retryAfterMs: waitMs !== undefined && waitMs > 0 ? waitMs : undefined };
}

/** Whether a harness may as well try again by itself. */
export function isTransient({ cause, retryAfterMs = 0 }: TurnError): boolean {
  return (cause === 'rate_limit' || cause === 'provider') && retryAfterMs < LONG_WAIT_MS;
}

function ruleFor(
  { message, status, harnessCode }: ProviderFailure,
  fields: Fields,
  wording: string,
  hasResetTime: boolean,
): Rule | undefined {
  // OpenRouter's moderation has no code but a field of its own.
  const codes = [
    ...valuesOf(fields, ...CODE_FIELDS),
    ...(fields.has('flaggedinput') ? ['flagged_input'] : []),
  ];
  const httpStatus =
    status?.toString() ??
    valuesOf(fields, 'httpstatuscode', 'code').find((code) => /^[45]\d\d$/.test(code)) ??
    /\b(?:HTTP|status|Error):? ([45]\d\d)\b/i.exec(message)?.[1];
  const holds = (pattern: RegExp | undefined, values: (string | undefined)[]): boolean =>
    !pattern || values.some((value) => value !== undefined && pattern.test(value));

  return RULES.find(
    (rule) =>
      holds(rule.code, codes) &&
      holds(rule.status, [httpStatus]) &&
      holds(rule.wording, [wording]) &&
      holds(rule.harnessCode, [harnessCode]) &&
      (hasResetTime || !rule.hasResetTime),
  );
}
