import { describe, expect, jest, test } from '@jest/globals';
import { HalError } from '../../protocol/errors.js';
import { MINUTES, SECONDS, TestSupervisor } from '../support/in-process/supervisor.js';

async function working() {
  const { hal, node } = await TestSupervisor.start();
  return { hal, node, id: await hal.startRun() };
}

const causesOf = async (hal: TestSupervisor) => (await hal.alerts()).map(({ cause }) => cause.split('/')[0]);

describe('a projection that throws', () => {
  test('raises an alert, and gets its event again', async () => {
    const { hal, node, id } = await working();
    const mend = hal.breakWrite('UPDATE OF turn ON sessions');
    await node.endTurn(id);
    expect([await hal.stateOf(id), await causesOf(hal)]).toEqual(['working', ['projection']]);

    mend();
    await hal.pass(SECONDS);
    expect([await hal.stateOf(id), await causesOf(hal)]).toEqual(['done', []]);
  });

  test('costs the others nothing, and is made up for exactly once, also by a later start', async () => {
    const { hal, node, id } = await working();
    const mend = hal.breakWrite('INSERT ON usage', 'NEW.micro_usd = 250000');
    for (const usd of [1, 0.25, 2]) await node.spend(id, usd);
    await node.endTurn(id);
    await hal.pass(MINUTES);
    expect(await hal.run(id)).toMatchObject({ state: 'done', costUsd: 3 });
    expect(await causesOf(hal)).toContain('outbox');

    mend();
    await hal.restart();
    expect([(await hal.run(id)).costUsd, await hal.spentToday()]).toEqual([3.25, 3.25]);
    expect(await hal.alerts()).toEqual([]);
  });

  test.each([
    ['in their order', 0],
    ['to the same end, if one was set aside and overtaken', MINUTES],
  ])("gets a run's events %s", async (_name, delayMs) => {
    const { hal, node } = await TestSupervisor.start();
    const id = await hal.startRun({ verify: 'npm test' });
    const mend = hal.breakWrite('INSERT ON jobs');
    await node.endTurn(id);
    await hal.pass(delayMs);
    await node.endJob('verify-');

    mend();
    await (delayMs === 0 ? hal.pass(SECONDS) : hal.restart());
    expect(await hal.stateOf(id)).toBe('done');
  });

  test('leaves no approval open for an ask that was closed before it caught up', async () => {
    const { hal, node, id } = await working();
    const mend = hal.breakWrite('INSERT ON approvals');
    const ask = { askId: 'a1', kind: 'question', subject: 'Which?', detail: '', fingerprint: 'f' };
    await node.tell(id, 'session.asked', ask);
    await hal.pass(MINUTES);
    await node.tell(id, 'session.ask_closed', { askId: 'a1' });

    mend();
    await hal.restart();
    expect([await hal.stateOf(id), await hal.approvals()]).toEqual(['working', []]);
  });

  test('does not end a later turn with the end of an earlier one', async () => {
    const { hal, node, id } = await working();
    const mend = hal.breakWrite('UPDATE OF turn ON sessions', 'NEW.turn IS NOT NULL');
    await node.endTurn(id);
    await hal.pass(MINUTES);
    await hal.give('inject', { target: id, message: 'Go on' });

    mend();
    await hal.restart();
    expect([await hal.stateOf(id), await hal.alerts()]).toEqual(['working', []]);
  });

  test('at the commit loses no event either', async () => {
    const { hal, node, id } = await working();
    const mend = hal.breakWrite('INSERT ON spend_days');
    await node.spend(id, 1);
    mend();
    await hal.pass(SECONDS);
    expect(await hal.spentToday()).toBe(1);
  });

  test('in what only observes cannot fail a command', async () => {
    const { hal, id } = await working();
    const mend = hal.breakWrite('INSERT ON memory');
    await hal.give('kill', { target: id });
    expect(await hal.stateOf(id)).toBe('killed');

    mend();
    await hal.pass(SECONDS);
    expect((await hal.give('memory search')).items).toMatchObject([{ runId: id }]);
  });
});

describe('a node that is idle while its run seems busy', () => {
  test('tells the end of its turn again at the next look', async () => {
    const { hal, node, id } = await working();
    node.loses = ({ type }) => type === 'session.idle';
    await node.endTurn(id);
    node.loses = () => false;
    await hal.pass(10 * MINUTES);
    expect(await hal.stateOf(id)).toBe('done');
  });

  test('does so at once if the gap in its events shows', async () => {
    const { hal, node, id } = await working();
    node.loses = ({ type }) => type === 'session.idle';
    await node.endTurn(id);
    node.loses = () => false;
    await node.spend(id, 1);
    expect(await hal.stateOf(id)).toBe('done');
  });
});

describe('an outbox row', () => {
  const post = ({ store }: TestSupervisor, kind: string, payload: string, destination: string) =>
    store
      .statement('INSERT INTO outbox (destination, kind, payload, not_before) VALUES (?, ?, ?, 0)')
      .run(destination, kind, payload);

  test.each([
    ['of no known kind', 'no.such.kind', '{}'],
    ['that is malformed', 'node.request', '7'],
  ])('%s is set aside with an alert, and the next one leaves', async (_name, kind, payload) => {
    const { hal, node, id } = await working();
    post(hal, kind, payload, `node/id-box/${id}`);
    await hal.give('pause', { target: id });
    await hal.pass(5 * SECONDS);

    expect(node.isBusy(id)).toBe(false);
    expect(await hal.alerts()).toMatchObject([{ cause: `outbox/${kind}` }]);
    await hal.pass(59 * MINUTES);
    expect(hal.errors.splice(0)).toEqual([expect.stringContaining('set aside')]);
  });

  test('waits out any outage, in its order and with no alert', async () => {
    const { hal, node, id } = await working();
    await node.disconnect();
    await hal.temporal.setReachable(false);
    await hal.give('pause', { target: id });
    await hal.give('kill', { target: id });
    await hal.pass(5 * MINUTES);
    expect(await hal.alerts()).toEqual([]);

    await node.connect();
    expect(node.requests.map(({ name }) => name).filter((name) => name.startsWith('run.'))).toEqual([
      'run.begin',
      'run.pause',
      'run.end',
    ]);
  });
});

describe('a workflow', () => {
  test.each(['cancelled', 'terminated'] as const)('that a person has %s kills its run', async (how) => {
    const { hal, id } = await working();
    (await hal.workflowOf(id)).stop(how);
    await hal.pass(2 * SECONDS);
    expect(await hal.run(id)).toMatchObject({
      state: 'killed',
      detail: `Its workflow was ${how} in Temporal.`,
    });
  });

  test.each<[string, (hal: TestSupervisor, id: string) => unknown]>([
    ['has failed', async (hal, id) => (await hal.workflowOf(id)).stop('failed')],
    ['Temporal has lost', (hal) => hal.temporal.loseData()],
    ['was deleted', async (hal, id) => hal.temporal.delete((await hal.workflowOf(id)).id)],
  ])('that %s gets a new generation, which keeps the session', async (_name, spoil) => {
    const { hal, node, id } = await working();
    await hal.pass(2 * SECONDS);
    await spoil(hal, id);
    await node.endTurn(id);
    await hal.pass(15 * SECONDS);
    expect(await hal.run(id)).toMatchObject({
      state: 'done',
      workflowId: expect.stringMatching(/generation-2$/),
    });
    expect(node.promptsOf(id)).toHaveLength(1);
  });
});

test('a workflow that no longer answers its signals raises an alert, until it does', async () => {
  const { hal, node, id } = await working();
  const workflow = await hal.workflowOf(id);
  const { activities } = hal.temporal;
  hal.temporal.serve({});
  await node.endTurn(id);
  await hal.pass(14 * MINUTES);
  expect(await hal.alerts()).toEqual([]);
  await hal.pass(7 * MINUTES);
  expect(await hal.alerts()).toMatchObject([{ message: expect.stringContaining(workflow.id) }]);

  hal.temporal.serve(activities);
  await hal.pass(5 * MINUTES);
  expect([await hal.stateOf(id), await hal.alerts()]).toEqual(['done', []]);
});

test('a signal that was read before a restart, and is sent after it, raises no alert', async () => {
  const { hal, node, id } = await working();
  await node.disconnect();
  await hal.pass(MINUTES);
  const signal = JSON.stringify({ key: id, name: 'held', version: 1 });
  hal.store
    .statement(
      "INSERT INTO outbox (destination, kind, payload, not_before) VALUES (?, 'workflow.change', ?, 0)",
    )
    .run(`temporal/${id}`, signal);
  await hal.restart();
  await hal.pass(25 * MINUTES);
  expect(await causesOf(hal)).not.toContain('workflow');
});

describe('with many runs in line', () => {
  async function costOf(queued: number, work: (hal: TestSupervisor) => Promise<unknown>) {
    const { hal } = await TestSupervisor.start({}, { hello: { maxRuns: 1 } });
    for (let run = 0; run <= queued; run++) await hal.startRun({ worktree: true });
    await hal.pass(2 * SECONDS);
    const [statements, calls] = [jest.spyOn(hal.store, 'statement'), hal.temporal.calls.length];
    await work(hal);
    const cost = { statements: statements.mock.calls.length, calls: hal.temporal.calls.length - calls };
    await hal.destroy();
    return cost;
  }

  test.each<[string, (hal: TestSupervisor) => Promise<unknown>]>([
    ['a minute at rest', (hal) => hal.pass(MINUTES)],
    ['a node with other projects', (hal) => hal.addNode('other', ['lib'])],
    ['a node that is no better', (hal) => hal.addNode('worse', ['app'], { harnesses: [] })],
  ])('%s costs what it costs with few', async (_name, work) => {
    expect(await costOf(30, work)).toEqual(await costOf(3, work));
  });
});

describe('a node that has lost records', () => {
  test('is told of a run that it lacks, and of none that it has', async () => {
    const { node, id } = await working();
    for (const open of [[id, `ses-${id}-1`], []]) {
      await node.disconnect();
      node.hello = { open };
      await node.connect();
    }
    expect(node.got('run.repair').map(({ args }) => args)).toMatchObject([
      { place: { directory: '/srv/app', branch: 'main' }, session: { id: `ses-${id}-1`, number: 1 } },
    ]);
  });

  test.each([
    ['in a turn', 'session.inspect'],
    ['before its first prompt', 'session.prompt'],
  ])('has a session that it lost %s replaced, with no person', async (_name, request) => {
    const { hal, node } = await TestSupervisor.start();
    node.answers[request] = () => {
      throw new HalError('record_missing', 'It has no record.');
    };
    const id = await hal.startRun();
    for (let minutes = 0; node.got('run.repair').length === 0 && minutes < 30; minutes++)
      await hal.pass(MINUTES);
    expect(node.got('run.repair')[0]?.args.session).toMatchObject({ id: `ses-${id}-1`, number: 1 });

    await node.tell(id, 'session.ended');
    await node.tell(id, 'session.lost', { number: 1 });
    delete node.answers[request];
    await hal.pass(MINUTES);
    await node.endTurn(id);
    expect(await hal.run(id)).toMatchObject({ state: 'done', sessionIds: [`ses-${id}-1`, `ses-${id}-2`] });
  });

  test('is told what it needs to end a run that was killed while it was away', async () => {
    const { hal, node, id } = await working();
    await node.disconnect();
    await hal.give('kill', { target: id });
    node.hello = { open: [] };
    await node.connect();
    expect(node.got('run.end').map(({ args }) => args.known)).toMatchObject([
      { place: { directory: '/srv/app' }, session: { id: `ses-${id}-1` } },
    ]);
  });

  test('has its run wait for a person if it cannot make them again', async () => {
    const { hal, node, id } = await working();
    node.answers['run.repair'] = () => {
      throw new HalError('permission_denied', 'runs/ belongs to root.');
    };
    await node.disconnect();
    node.hello = { open: [] };
    await node.connect();
    expect(await hal.run(id)).toMatchObject({
      state: 'waiting',
      reason: 'step_failed',
      detail: expect.stringContaining('runs/ belongs to root.'),
    });
    expect(hal.errors.splice(0)).toEqual([expect.stringContaining('refused run.repair')]);
  });

  test('has its alerts shown for as long as it tells them', async () => {
    const { hal, node } = await TestSupervisor.start();
    node.heartbeat = { alerts: [{ key: 'disk', message: 'The disk of /srv is full.', hint: 'Make room.' }] };
    await hal.pass(MINUTES);
    expect(await hal.alerts()).toMatchObject([{ message: 'Node box: The disk of /srv is full.' }]);
    expect(await hal.events('alert.raised')).toHaveLength(1);

    node.heartbeat = {};
    await hal.pass(MINUTES);
    expect(await hal.alerts()).toEqual([]);
  });
});

test('doctor says what to do about a used-up quota', async () => {
  const { hal, node, id } = await working();
  await node.endTurn(id, 'in_progress', { error: { cause: 'quota', message: 'No credit is left.' } });
  const { items } = await hal.give('doctor');
  expect(JSON.stringify(items)).toMatch(/No credit is left[^}]*Raise the quota/);
});
