import { expect, test } from '@jest/globals';
import type { RouteConfig } from '../../../protocol/config/channels.js';
import { RouteTable } from './routes.js';

const TARGETS = ['discord#dev-log', 'discord#alerts', 'discord#build-log', 'slack#general', 'n8n'];

function where(routes: RouteConfig[] | null, type: string, data = {}, targets = TARGETS) {
  const deliveries = new RouteTable(routes, targets).deliveriesOf({
    type,
    data,
    project: 'app',
    node: 'n',
    runId: 'r',
    sessionId: null,
  });
  return deliveries
    .map(({ route, delayMs }) => (delayMs === 0 ? route.target : `${route.target} +${delayMs / 60_000}m`))
    .toSorted()
    .join(', ');
}

test.each([
  ['run.done', {}, 'discord#alerts, n8n, slack#general'],
  ['job.finished', {}, 'discord#build-log, n8n'],
  ['task.completed', {}, 'discord#dev-log, n8n, slack#general'],
  ['run.waiting', { reason: 'approval' }, ''],
  ['tool.execute.after', {}, ''],
])('by default, %s %j goes to "%s"', (type, data, targets) => {
  expect(where(null, type, data)).toBe(targets);
});

test.each([
  ['run.killed', {}, 'discord#alerts, slack#general'],
  ['run.waiting', { reason: 'blocked' }, 'discord#alerts, slack#general'],
  ['approval.requested', {}, 'discord#alerts, slack#general'],
  ['alert.raised', {}, 'discord#alerts, slack#general'],
  ['env.provision.manual_required', { approvalId: null }, 'discord#alerts, slack#general'],
  ['run.changed', { reason: 'node_offline' }, 'discord#alerts +30m, slack#general +30m'],
  ['run.started', {}, 'discord#alerts +30m, discord#dev-log, slack#general +30m'],
  ['run.done', {}, 'discord#dev-log'],
  ['node.offline', {}, ''],
])('with routes of one\'s own, %s %j goes to "%s"', (type, data, targets) => {
  expect(where([{ match: 'run.started || run.done', target: 'discord#dev-log' }], type, data)).toBe(targets);
});

test('a route that waits takes no outcome away', () => {
  expect(where([{ match: 'stuck > 10m', target: 'n8n' }], 'run.done')).toBe(
    'discord#alerts, n8n +10m, slack#general',
  );
});

test('with no chat, n8n gets what is essential', () => {
  expect(where([], 'run.failed', {}, ['n8n'])).toBe('n8n');
});
