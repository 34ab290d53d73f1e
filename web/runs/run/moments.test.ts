import { expect, test } from '@jest/globals';
import { momentsOf } from './moments.js';

function moments(...events: [type: string, data: object, sessionId?: string][]) {
  const origin = { at: '2027-01-01T00:00:00.000Z', node: 'box', project: 'app', runId: 'r1' };
  return momentsOf(
    events.map(([type, data, sessionId = null], id) => ({
      ...origin,
      id,
      type,
      sessionId,
      data: { ...data },
    })),
    ['first', 'second'],
  );
}

test("a run's sessions are numbered, and a child's is not one of them", () => {
  expect(moments(['session.created', {}, 'child'], ['session.created', {}, 'second'])).toMatchObject([
    { title: 'Child session', opens: null },
    { title: 'Session 2', opens: 'second' },
  ]);
});

test('an intervention says its cause in a sentence', () => {
  expect(
    moments(['run.resumed', { cause: 'stalled', attempt: 1 }], ['run.handover', { cause: 'compaction' }]),
  ).toMatchObject([
    { title: 'Resumed', detail: 'The session was busy, but gave no output.' },
    { title: 'Handover', detail: 'The context was compacted too often.' },
  ]);
});

test('a change of state is told only with a reason, and an unknown event by its type', () => {
  expect(
    moments(
      ['run.changed', { state: 'working', reason: null }],
      ['run.changed', { state: 'paused', reason: 'halted' }],
      ['custom.deployed', { message: 'Version 2' }],
    ).map(({ title }) => title),
  ).toEqual(['State', 'custom.deployed']);
});

test('a check that failed does not look like one that passed', () => {
  const tones = moments(['run.checked', { passed: true }], ['run.checked', { passed: false }]);
  expect(tones.map(({ tone }) => tone)).toEqual(['good', 'bad']);
});

test('a caution, a changed checkout and weakened checks call for attention', () => {
  const done = { commit: null, verified: false, summary: null };
  expect(
    moments(
      ['run.cautioned', { caution: 'big.iso was left out.' }],
      ['run.checkoutChanged', { problem: 'The directory is gone.' }],
      ['run.checkoutChanged', { problem: null }],
      ['run.done', { ...done, reason: 'checks_weakened' }],
      ['run.done', { ...done, reason: 'no_changes' }],
    ),
  ).toMatchObject([
    { title: 'Caution', tone: 'attention', detail: 'big.iso was left out.' },
    { title: 'Checkout changed', tone: 'attention', detail: 'The directory is gone.' },
    { title: 'Checkout restored', tone: 'muted' },
    { title: 'Done', tone: 'attention', detail: expect.stringContaining('unverified') },
    { title: 'Done', detail: expect.stringContaining('no changes') },
  ]);
});
