import { expect, test } from '@jest/globals';
import { DAY_MS } from '../../protocol/durations.js';
import { MINUTES, TestSupervisor } from '../support/in-process/supervisor.js';

const { recordSteps } = await import('../../supervisor/ops/retention/records.js');

/** Gives how many rows it has changed. By default all that has ended counts as old. */
function prune(hal: TestSupervisor, cutOffInMs = MINUTES) {
  const steps = [...recordSteps(hal.services, new Date(Date.now() + cutOffInMs).toISOString())];
  expect(Math.max(...steps)).toBeLessThanOrEqual(500);
  return steps.reduce((sum, rows) => sum + rows, 0);
}

const valuesOf = (hal: TestSupervisor, query: string) =>
  hal.store.statement(query).all().flatMap(Object.values);

function insert(hal: TestSupervisor, into: string, ...rows: unknown[][]) {
  for (const row of rows)
    hal.store.statement(`INSERT INTO ${into} VALUES (${row.map(() => '?').join()})`).run(...row);
}

test("an old run's jobs and checks shrink, and its record and report stay", async () => {
  const { hal, node } = await TestSupervisor.start();
  const id = await hal.startRun({ verify: 'make test' });
  for (let number = 0; number < 600; number++)
    insert(hal, 'jobs', [`job-${number}`, 'box', id, `make ${number}`, 0, 'exited', 0, 'Much output']);
  hal.services.runs.messages.wake(id, 'job_finished', 'A job has ended');
  await hal.give('inject', { target: id, message: 'Use tabs' });
  while ((await hal.give('checks', { target: id })).checks.filter(({ passed }) => !passed).length < 2)
    await (node.jobs.size > 0 ? node.endJob('verify-', 1) : node.endTurn(id));
  expect(prune(hal)).toBe(0);

  await hal.give('kill', { target: id });
  expect(prune(hal, -MINUTES)).toBe(0);
  const { checks, ...report } = await hal.give('report', { target: id });
  prune(hal);

  const { checks: prunedChecks, ...prunedReport } = await hal.give('report', { target: id });
  expect(prunedReport).toEqual(report);
  expect(prunedChecks.filter(({ passed }) => !passed).map(({ feedback }) => feedback)).toEqual([
    'This feedback was deleted after retention_days.',
    checks.at(-1).feedback,
  ]);
  expect(valuesOf(hal, 'SELECT count(*), count(output) FROM jobs')).toEqual([100, 0]);
  expect(valuesOf(hal, 'SELECT text FROM messages')).toEqual(['Use tabs']);
  expect(prune(hal)).toBe(0);
});

test('chat messages go with their run, but not while their approval is open', async () => {
  const { hal, node } = await TestSupervisor.start();
  const old = await hal.startRun();
  const ask = { askId: 'q1', kind: 'permission', subject: 'make', detail: '', fingerprint: 'f' };
  await node.tell(old, 'session.asked', ask);
  const [settled] = await hal.approvals();
  await hal.give('kill', { target: old });
  const live = await hal.startRun();
  await node.tell(live, 'session.asked', ask);
  const [open] = await hal.approvals();

  const about = { old: [old, null], live: [live, null], settled: [null, settled.id], open: [null, open.id] };
  for (const [id, subject] of Object.entries(about))
    insert(hal, 'chat_messages', ['slack', 'C1', id, null, ...subject]);
  insert(hal, 'chat_replies', ['slack', 'old', old, null, 0, null], ['slack', 'live', live, null, 0, null]);
  expect(prune(hal, -MINUTES)).toBe(0);
  prune(hal);

  expect(valuesOf(hal, 'SELECT id FROM chat_messages ORDER BY id')).toEqual(['live', 'open']);
  expect(valuesOf(hal, 'SELECT id FROM chat_replies')).toEqual(['live']);
});

test('buttons and the spend by quarter of an hour have lifetimes of their own', async () => {
  const { hal } = await TestSupervisor.start();
  for (let days = 0; days < 1200; days++) {
    const at = Date.now() - days * DAY_MS - MINUTES;
    insert(hal, 'chat_buttons', [String(days), '{}', null, at]);
    insert(hal, 'spend_quarters', ['', 'app', at, 1]);
  }
  prune(hal);
  expect(
    valuesOf(hal, 'SELECT count(*) FROM chat_buttons UNION ALL SELECT count(*) FROM spend_quarters'),
  ).toEqual([90, 56]);
});

test("an errand's workflow goes once it is closed and the outbox has nothing for it", async () => {
  const { hal } = await TestSupervisor.start();
  const { registry } = hal.services;
  const kept = () => valuesOf(hal, 'SELECT key FROM workflows');
  registry.launch('publish', { key: 'errand' });
  registry.close('errand');
  prune(hal);
  expect(kept()).toEqual(['errand']);

  await hal.pass(MINUTES);
  prune(hal, -2 * MINUTES);
  expect(kept()).toEqual(['errand']);
  prune(hal);
  expect(kept()).toEqual([]);
});
