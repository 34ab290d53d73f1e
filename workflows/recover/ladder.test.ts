import { expect, test } from '@jest/globals';
import { type AutoIntervention, resolvePolicy } from '../../protocol/config/intervention.js';
import type { ErrorCause, Turn } from '../../protocol/turns.js';
import { turnOf, viewOf } from '../../test/support/views.js';
import { FRESH_COUNTERS, observe } from '../counters.js';
import { afterHandover } from '../handover/trigger.js';
import { chooseRung } from './ladder.js';

/** Climbs the ladder with a turn that always ends the same way, and lists each wait in seconds and each response. */
function climb(turn: Turn, config: AutoIntervention = {}) {
  const view = viewOf(turn, { policy: resolvePolicy(config) });
  const rungs = [];
  for (let counters = observe(FRESH_COUNTERS, view); ;) {
    const { afterIdleMs, response } = chooseRung(turn, counters, view);
    rungs.push(`${afterIdleMs / 1000} ${response.kind === 'person' ? response.hold.reason : response.kind}`);
    if (response.kind === 'person') return rungs;
    counters =
      response.kind === 'resume' ? response.counters : afterHandover(counters, 'no_progress', 'base');
  }
}

const crashed = turnOf('in_progress', { error: { cause: 'harness_crash', message: '' } });

test('an idle session is resumed three times, five minutes apart, and then replaced once', () => {
  expect(climb(turnOf())).toEqual([
    '300 resume',
    '300 resume',
    '300 resume',
    '300 handover',
    '300 no_progress',
  ]);
});

test('a crash is resumed at once, and further ones with backoff', () => {
  const waits = [0, 30, 60, 120, 240, 480, 960, 1800];
  expect(climb(crashed)).toEqual([
    ...waits.map((seconds) => `${seconds} resume`),
    '0 handover',
    '0 no_progress',
  ]);
});

test('a rung that is switched off waits for a person', () => {
  expect(climb(turnOf(), { resume_on_idle: { enabled: false } })).toEqual(['300 no_progress']);
  expect(climb(crashed, { retry_on_error: { enabled: false } })).toEqual(['0 no_progress']);
});

test('max_prompts cuts the ladder short', () => {
  expect(climb(turnOf(), { max_prompts: 1 })).toEqual(['300 resume', '300 prompt_limit']);
});

test("a project's policy overrides the global one key by key", () => {
  const policy = resolvePolicy(
    { resume_on_idle: { max_retries: 9, idle_threshold_minutes: 2 } },
    { resume_on_idle: { max_retries: 1 } },
  );
  expect(policy.idle).toEqual({ enabled: true, maxRetries: 1, thresholdMs: 120_000 });
});

function failed(cause: ErrorCause, retryAfterMs?: number) {
  return turnOf('in_progress', { error: { cause, message: '', retryAfterMs } });
}

test.each([
  [failed('stalled'), ['0 resume', '0 resume', '0 resume', '0 handover', '0 no_progress']],
  [failed('provider'), ['30 resume', '60 resume', '0 handover', '0 provider']],
  [failed('rate_limit', 7000), ['7 resume', '7 resume', '0 provider']],
  [failed('context_overflow'), ['0 handover', '0 handover', '0 no_progress']],
  [failed('auth'), ['0 auth']],
  [failed('quota'), ['0 quota']],
])('each cause has its rungs (case %#)', (turn, rungs) => {
  expect(climb(turn, { retry_on_error: { max_retries: 2 } })).toEqual(rungs);
});
