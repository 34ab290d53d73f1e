import { expect, test } from '@jest/globals';
import type { Approval } from '../../../protocol/records/index.js';
import { renderApproval } from './approval-cards.js';

const LONG = 'x'.repeat(3000);
const PENDING: Approval = {
  id: 'a1',
  kind: 'permission',
  state: 'pending',
  node: 'n',
  project: 'app',
  runId: null,
  subject: 'bash: ls',
  detail: '',
  options: [],
  decidedBy: null,
  createdAt: '',
};

test.each<[string, Partial<Approval>, string[]]>([
  ['a short command', {}, ['Approve', 'Deny']],
  ['an edit with a long diff', { detail: LONG }, ['Approve', 'Deny']],
  ['a command whose end is cut', { subject: LONG }, ['Read it all', 'Deny']],
  ['an install whose end is cut', { kind: 'provision', detail: LONG }, ['Read it all', 'Deny']],
  ['a withdrawn one', { state: 'withdrawn' }, []],
])('the buttons of %s', (_case, changes, labels) => {
  expect(
    renderApproval({ ...PENDING, ...changes }, undefined).card.buttons?.map(({ label }) => label),
  ).toEqual(labels);
});
