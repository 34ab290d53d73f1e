import type { CheckFailure, Hold, Policy } from '../../protocol/temporal/index.js';
import { afterPrompt, type Counters, needPerson, promptLimit, times } from '../counters.js';

export type CheckLimits = Pick<Policy, 'checkRetries' | 'maxPrompts'>;
export type AfterFailedCheck = { kind: 'feedback'; counters: Counters } | { kind: 'hold'; hold: Hold };

export function afterFailedCheck(
  { check, summary }: CheckFailure,
  counters: Counters,
  policy: CheckLimits,
): AfterFailedCheck {
  const checkFailures = counters.checkFailures + 1;
  if (checkFailures > policy.checkRetries)
    return {
      kind: 'hold',
      hold: needPerson('check_failed', `The ${check} check failed ${times(checkFailures)}: ${summary}`),
    };

  const limit = promptLimit(counters, { policy });
  return limit
    ? { kind: 'hold', hold: limit }
    : { kind: 'feedback', counters: afterPrompt({ ...counters, checkFailures }) };
}
