import { expect, test } from '@jest/globals';
import { DASHBOARD_SECTIONS, pageForEvent } from './dashboard.js';

const NOWHERE = { id: 1, at: '', node: null, project: null, runId: null, sessionId: null, data: {} };

test.each([
  [{ type: 'approval.requested', runId: 'r1', data: { approvalId: 'a1' } }, '/?approval=a1'],
  [{ type: 'budget.exceeded', runId: 'r1' }, '/runs/r1'],
  [{ type: 'plan.done', data: { planId: 'p1' } }, '/graphs/p1'],
  [{ type: 'budget.exceeded', project: 'app' }, '/cost'],
  [{ type: 'env.check.fail', node: 'a&b', project: '50% #1' }, '/environments?node=a%26b&project=50%25+%231'],
  [{ type: 'node.offline', node: 'box' }, '/?search=box'],
  [{ type: 'custom.deployed' }, '/'],
])('the page about %j is %s', (event, page) => {
  expect(pageForEvent({ ...NOWHERE, ...event })).toBe(page);
  expect(DASHBOARD_SECTIONS).toContain(page.split(/[/?]/)[1]);
});
