import { expect, test } from '@jest/globals';
import { attentionOf } from './attention.js';

function attention(reasons: string[], kinds: string[], { waiting = reasons.length, next = '' } = {}) {
  const overview = {
    halted: false,
    alerts: [{ cause: 'temporal' }],
    needingPerson: reasons.map((reason) => ({
      reason,
      approvalIds: ['approval', 'budget'].includes(reason) ? ['a1'] : [],
    })),
    counts: { needingPerson: waiting },
  };
  return attentionOf(overview, {
    items: kinds.map((kind) => ({ id: 'a1', kind })),
    next: next || null,
  });
}

test('a run that waits for an approval or a budget counts once', () => {
  expect(attention(['approval', 'budget', 'blocked'], ['permission', 'budget'])).toMatchObject({
    runs: [{ reason: 'blocked' }],
    count: 4,
    isCut: false,
  });
});

test("a run whose budget was denied still needs a person, also while another's raise is pending", () => {
  const denied = { reason: 'budget', approvalIds: [] };
  const overview = { alerts: [], needingPerson: [denied], counts: { needingPerson: 1, alerts: 0 } };
  expect(attentionOf(overview, { items: [{ kind: 'budget' }], next: null })).toMatchObject({
    runs: [denied],
    count: 2,
  });
});

test('a list that leaves runs or approvals out says so', () => {
  expect(attention(['blocked'], [], { waiting: 51 }).isCut).toBe(true);
  expect(attention([], ['question'], { next: '50' }).isCut).toBe(true);
});
