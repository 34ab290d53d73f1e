import { expect, test } from '@jest/globals';
import { resolvePolicy } from '../../protocol/config/intervention.js';
import type { Turn } from '../../protocol/turns.js';
import type { RunView } from '../../protocol/temporal/index.js';
import { sessionOf, turnOf, viewOf } from '../../test/support/views.js';
import { FRESH_COUNTERS, observe } from '../counters.js';
import { afterFailedCheck } from '../checks/decide.js';
import { decide } from './decide.js';

const hold = { state: null, reason: 'node_offline', detail: 'Away.' };
const crash = { cause: 'harness_crash', message: '' } as const;
const done = turnOf('done');

function compacted(turn: Turn | null, changes: Partial<RunView> = {}) {
  return viewOf(turn, { session: sessionOf(turn, { compactions: 2 }), ...changes });
}

test.each([
  ['a run that is over', viewOf(done, { over: true, holds: [hold] }), { kind: 'end' }],
  ['any hold', viewOf(done, { holds: [hold], message: { id: 1, by: 'ada' } }), { kind: 'wait' }],
  ['no session', viewOf(null, { session: null, message: { id: 1, by: 'ada' } }), { kind: 'start' }],
  [
    'a message in a busy turn',
    viewOf(null, { message: { id: 7, by: 'ada' } }),
    { kind: 'deliver', message: { id: 7 } },
  ],
  ['a message after a done', viewOf(done, { message: { id: 7, by: 'ada' } }), { kind: 'deliver' }],
  ['a busy turn', viewOf(null), { kind: 'watch' }],
  ['a busy turn with a job', viewOf(null, { awaitsJob: true }), { kind: 'wait' }],
  ['done with a job running', viewOf(done, { awaitsJob: true }), { kind: 'wait' }],
  ['done', viewOf(done), { kind: 'check' }],
  ['done in a turn that crashed', viewOf(turnOf('done', { error: crash })), { kind: 'recover' }],
  ['in_progress', viewOf(turnOf()), { kind: 'recover' }],
  ['blocked', viewOf(turnOf('blocked')), { kind: 'hold', hold: { reason: 'blocked' } }],
  [
    "a person's interrupt",
    viewOf(turnOf('done', { interruptedBy: 'person' })),
    { hold: { state: 'paused' } },
  ],
  ['a finished task', viewOf(turnOf('task_done')), { kind: 'beginHandover', cause: 'task_done' }],
  ['two compactions in mid-turn', compacted(null), { kind: 'beginHandover', cause: 'compaction' }],
  [
    'two compactions and a message',
    compacted(done, { message: { id: 1, by: 'ada' } }),
    { kind: 'beginHandover' },
  ],
  ['two compactions and done', compacted(done), { kind: 'check' }],
  ['two compactions and blocked', compacted(turnOf('blocked')), { kind: 'hold' }],
  [
    'a pending handover',
    viewOf(done, { handover: { cause: 'requested', askedForNotes: true } }),
    { kind: 'handover' },
  ],
])('decides on %s', (_name, view, step) => {
  expect(decide(view, FRESH_COUNTERS)).toMatchObject(step);
});

test('a handover that is switched off is not begun', () => {
  const policy = resolvePolicy({
    restart_on_compaction: { enabled: false },
    restart_on_task_complete: { enabled: false },
  });
  expect(decide(compacted(turnOf('task_done'), { policy }), FRESH_COUNTERS)).toMatchObject({
    kind: 'recover',
  });
});

test.each([
  ['no_progress', { ladder: { ...FRESH_COUNTERS.ladder, handovers: 2 } }],
  ['prompt_limit', { prompts: 99 }],
])('a handover past the bound of %s ends the turn, and then waits for a person', (reason, used) => {
  const counters = { ...FRESH_COUNTERS, ...used };
  expect(decide(compacted(null), counters)).toEqual({ kind: 'endTurn' });
  expect(decide(compacted(turnOf()), counters)).toMatchObject({ hold: { reason } });
});

test('a failed check is fed back check_retries times, and within max_prompts', () => {
  const after = (counters: object) =>
    afterFailedCheck(
      { check: 'verify', summary: 'no' },
      { ...FRESH_COUNTERS, ...counters },
      viewOf(done).policy,
    );

  expect(after({ checkFailures: 2 })).toMatchObject({
    kind: 'feedback',
    counters: { checkFailures: 3, prompts: 1 },
  });
  expect(after({ checkFailures: 3 })).toMatchObject({ hold: { reason: 'check_failed' } });
  expect(after({ prompts: 100 })).toMatchObject({ hold: { reason: 'prompt_limit' } });
});

test('progress resets the ladder alone, and a person resets everything', () => {
  const used = {
    ...FRESH_COUNTERS,
    prompts: 9,
    checkFailures: 1,
    ladder: { ...FRESH_COUNTERS.ladder, resumes: 2 },
    tree: 'base',
  };

  expect(observe(used, viewOf(turnOf()))).toEqual(used);
  expect(observe(used, viewOf(turnOf('in_progress', { tree: null })))).toEqual(used);
  expect(observe(used, viewOf(turnOf('in_progress', { tree: 'new' })))).toEqual({
    ...used,
    tree: 'new',
    ladder: FRESH_COUNTERS.ladder,
  });
  expect(observe(used, viewOf(turnOf(), { operatorActions: 1 }))).toEqual({
    ...FRESH_COUNTERS,
    operatorActions: 1,
    tree: 'base',
  });
});
