import { expect, test } from '@jest/globals';
import { HalError } from '../../protocol/errors.js';
import type { SimulatedNode } from '../support/in-process/node.js';
import { MINUTES, SECONDS, TestSupervisor } from '../support/in-process/supervisor.js';

const HOURS = 60 * MINUTES;
const PROJECTS = ['app', 'site', 'docs'];

/** The clock starts at noon. */
function refuse(node: SimulatedNode, runId: string, inMs: number | undefined, more: object = {}) {
  const resetsAt = inMs === undefined ? undefined : new Date(Date.now() + inMs).toISOString();
  const error = {
    cause: 'usage_limit',
    message: 'The limit is reached.',
    model: 'acme/m1',
    resetsAt,
    ...more,
  } as const;
  return node.endTurn(runId, 'in_progress', { error, tree: null });
}

const modelsOf = (node: SimulatedNode, runId: string) =>
  node.got('session.prompt', runId).map(({ args }) => args.model);

test("an account's runs wait for a known end through a restart, with one notice, and go on one after another", async () => {
  const { hal, node } = await TestSupervisor.start({}, { projects: PROJECTS });
  const [first, second] = [await hal.startRun(), await hal.startRun({ project: 'site' })];
  await refuse(node, first, 3 * HOURS);
  expect(await hal.stateOf(second)).toBe('working');
  await refuse(node, second, 3 * HOURS);
  const late = await hal.startRun({ project: 'docs' });

  expect(await hal.run(first)).toMatchObject({
    state: 'working',
    reason: 'usage_limit',
    detail: expect.stringContaining('The usage limit of acme holds until 15:00.'),
    resumesAt: new Date(Date.now() + 3 * HOURS + 2 * SECONDS).toISOString(),
  });
  expect(await hal.stateOf(late)).toBe('queued: usage_limit');
  await hal.give('inject', { target: first, message: 'Use tabs' });
  await hal.restart();
  await hal.pass(3 * HOURS - SECONDS);
  const busy = () => [first, second, late].map((id) => node.isBusy(id));
  expect([busy(), node.got('session.prompt').length]).toEqual([[false, false, false], 2]);

  await hal.pass(3 * SECONDS);
  expect(busy()).toEqual([true, false, false]);
  await hal.pass(6 * SECONDS);
  expect(busy()).toEqual([true, true, true]);
  expect(node.promptsOf(first)[1]).toBe('Use tabs');
  expect([
    await hal.events('usage.limited'),
    await hal.events('run.waiting'),
    await hal.alerts(),
  ]).toMatchObject([[{ data: { provider: 'acme' } }], [], []]);
});

test('a waiting run frees its slot, and no number of windows uses up its retries or prompts', async () => {
  const config = { auto_intervention: { max_prompts: 1, retry_on_error: { max_retries: 1 } } };
  const { hal, node } = await TestSupervisor.start(config, { projects: PROJECTS, hello: { maxRuns: 1 } });
  const [id, other] = [await hal.startRun(), await hal.startRun({ project: 'site', model: 'other/m' })];
  await refuse(node, id, HOURS);
  await node.endTurn(other);
  expect(await hal.stateOf(other)).toBe('done');

  for (let night = 0; night < 5; night++) {
    await hal.pass(HOURS + 3 * SECONDS);
    await refuse(node, id, HOURS);
  }
  expect([await hal.stateOf(id), (await hal.events('usage.limited')).length]).toEqual([
    'working: usage_limit',
    6,
  ]);
});

test('finished work gets its checks meanwhile, and only their feedback waits', async () => {
  const { hal, node } = await TestSupervisor.start({}, { projects: PROJECTS });
  const [limited, checked] = [
    await hal.startRun(),
    await hal.startRun({ project: 'site', verify: 'make test' }),
  ];
  await refuse(node, limited, HOURS);
  await node.endTurn(checked);
  while (node.jobs.size > 0) await node.endJob('verify-', 1);
  const verifies = node.got('result.verify').length;
  expect([(await hal.run(checked)).reason, node.isBusy(checked)]).toEqual(['usage_limit', false]);

  await hal.pass(HOURS + MINUTES);
  expect(node.promptsOf(checked)).toEqual([expect.anything(), expect.stringContaining('It exits with 1.')]);
  expect(node.got('result.verify')).toHaveLength(verifies);
});

test.each([
  ['provider', 'acme/m2', 'queued: usage_limit'],
  ['provider', 'other/m1', 'working'],
  ['model', 'acme/m2', 'working'],
  ['model', 'acme/m1', 'queued: usage_limit'],
  ['harness', 'other/m1', 'queued: usage_limit'],
])('under the limit of a %s, a run on %s is %s', async (scope, model, state) => {
  const { hal, node } = await TestSupervisor.start({}, { projects: PROJECTS });
  await refuse(node, await hal.startRun(), HOURS, { scope });
  expect(await hal.stateOf(await hal.startRun({ project: 'site', model }))).toBe(state);
});

test.each([HOURS, undefined])(
  'a run with no model that meets the limit of a named one waits too, with an end in %s ms',
  async (inMs) => {
    const { hal, node } = await TestSupervisor.start({}, { projects: PROJECTS });
    const [named, unnamed] = [
      await hal.startRun({ model: 'acme/m1' }),
      await hal.startRun({ project: 'site' }),
    ];
    for (const id of [named, unnamed]) await refuse(node, id, inMs);
    expect([await hal.stateOf(unnamed), node.promptsOf(unnamed).length]).toEqual(['working: usage_limit', 1]);
  },
);

test("an account's models share one alert, and one `resume` tries for all", async () => {
  const { hal, node } = await TestSupervisor.start({}, { projects: PROJECTS });
  const first = await hal.startRun({ model: 'acme/m1' });
  const second = await hal.startRun({ project: 'site', model: 'acme/m2' });
  await refuse(node, first, undefined);
  await refuse(node, second, undefined, { model: 'acme/m2' });
  expect([(await hal.alerts()).length, (await hal.run(first)).resumesAt]).toEqual([1, null]);

  await hal.give('resume', { target: second });
  await hal.pass(MINUTES);
  expect([node.isBusy(first), node.isBusy(second)]).toEqual([true, true]);
});

test("a model that is told a week does not keep its account's other models waiting that long", async () => {
  const { hal, node } = await TestSupervisor.start({
    projects: { app: { model: 'acme/m1', fallback_model: 'acme/m2' } },
  });
  const id = await hal.startRun();
  await refuse(node, id, HOURS);
  await refuse(node, id, 7 * 24 * HOURS, { model: 'acme/m2' });
  await hal.pass(HOURS + MINUTES);
  expect(modelsOf(node, id)).toEqual([undefined, 'acme/m2', 'acme/m1']);
});

test('another node has a sign-in of its own: it gets the new runs, and shares the notice if it meets the same limit', async () => {
  const { hal, node } = await TestSupervisor.start({}, { projects: PROJECTS });
  const id = await hal.startRun();
  const other = await hal.addNode('other', PROJECTS);
  await refuse(node, id, HOURS);
  const next = await hal.startRun({ project: 'site' });
  await hal.pass(10 * SECONDS);
  await refuse(other, next, HOURS - 9 * SECONDS);
  expect(await hal.events('usage.limited')).toHaveLength(1);
});

test('a run works on fallback_model, and its turn is ended for its own model when the window opens', async () => {
  const { hal, node } = await TestSupervisor.start({ projects: { app: { fallback_model: 'acme/small' } } });
  const id = await hal.startRun();
  await refuse(node, id, 5 * MINUTES);
  expect(await hal.run(id)).toMatchObject({
    state: 'working',
    reason: null,
    model: 'acme/small',
    notice: expect.stringContaining(
      'It works on acme/small in place of acme/m1. The usage limit of acme holds',
    ),
  });

  await hal.pass(5 * MINUTES + 3 * SECONDS);
  expect((await hal.run(id)).notice).toBeNull();
  expect(node.got('session.interrupt')).toMatchObject([{ args: { afterTool: true } }]);
  expect(modelsOf(node, id)).toEqual([undefined, 'acme/small', 'acme/m1']);
});

test('going to fallback_model and back uses up no prompts', async () => {
  const { hal, node } = await TestSupervisor.start({
    auto_intervention: { max_prompts: 1 },
    projects: { app: { fallback_model: 'other/m' } },
  });
  const id = await hal.startRun();
  for (let window = 0; window < 3; window++) {
    await refuse(node, id, 5 * MINUTES);
    await hal.pass(5 * MINUTES + 3 * SECONDS);
  }
  expect(await hal.run(id)).toMatchObject({ state: 'working', reason: null, model: 'acme/m1' });
});

test("a run with no model learns its own default by one call, and never takes another project's", async () => {
  const config = { projects: { site: { fallback_model: 'other/m' } } };
  const { hal, node } = await TestSupervisor.start(config, { projects: PROJECTS });
  await refuse(node, await hal.startRun(), 5 * MINUTES);
  const id = await hal.startRun({ project: 'site' });
  await refuse(node, id, 5 * MINUTES, { model: 'acme/m2' });
  await hal.pass(6 * MINUTES);
  expect(modelsOf(node, id)).toEqual([undefined, 'other/m', 'acme/m2']);
});

test.each(['quota', 'rejected', 'rate_limit'] as const)(
  'if fallback_model fails with %s, the run waits for its own model, and not for a person',
  async (cause) => {
    const { hal, node } = await TestSupervisor.start({
      auto_intervention: { retry_on_error: { enabled: false } },
      projects: { app: { fallback_model: 'other/m' } },
    });
    const id = await hal.startRun();
    await refuse(node, id, HOURS);
    await node.endTurn(id, 'in_progress', { error: { cause, message: 'Its own words.' } });
    expect(await hal.run(id)).toMatchObject({
      state: 'working',
      reason: 'usage_limit',
      detail: expect.stringContaining('Its own words.'),
    });

    await hal.pass(HOURS + MINUTES);
    expect(modelsOf(node, id)).toEqual([undefined, 'other/m', 'acme/m1']);
    expect(await hal.events('run.waiting')).toEqual([]);
  },
);

test('a fallback_model that the harness does not know fails no new run', async () => {
  const config = { projects: { site: { model: 'acme/m1', fallback_model: 'other/typo' } } };
  const { hal, node } = await TestSupervisor.start(config, { projects: PROJECTS });
  await refuse(node, await hal.startRun(), HOURS);
  node.answers['session.create'] = () => {
    delete node.answers['session.create'];
    throw new HalError('unknown_model', 'No such model.');
  };
  const id = await hal.startRun({ project: 'site' });
  expect((await hal.run(id)).reason).toBe('usage_limit');
  await hal.pass(HOURS + MINUTES);
  expect([node.isBusy(id), (await hal.run(id)).model]).toEqual([true, 'acme/m1']);
});

test("a delegate and a plan's task of a run on fallback_model end up on its own model", async () => {
  const { hal, node } = await TestSupervisor.start({ projects: { app: { fallback_model: 'other/m' } } });
  const id = await hal.startRun({ role: 'coordinator' });
  await refuse(node, id, 5 * MINUTES);
  await node.callTool(id, 'hal_delegate', { role: 'researcher', task: 'Look around' });
  await node.callTool(id, 'hal_plan', { tasks: [{ id: 'a', prompt: 'Do a', dependencies: [] }] });
  const models = async () => (await hal.give('runs', {})).items.map(({ model }) => model);
  expect(await models()).toEqual(Array(3).fill('other/m'));

  await hal.pass(6 * MINUTES);
  expect(await models()).toEqual(Array(3).fill('acme/m1'));
});

test('notes that a limit has refused are asked for again', async () => {
  const { hal, node } = await TestSupervisor.start({
    auto_intervention: { restart_on_task_complete: { enabled: true } },
  });
  const id = await hal.startRun();
  await node.endTurn(id, 'task_done');
  await refuse(node, id, HOURS);
  await hal.pass(HOURS + 3 * SECONDS);
  const [, asked, askedAgain] = node.promptsOf(id);
  expect([askedAgain, node.got('session.create').length]).toEqual([asked, 1]);

  await node.endTurn(id, 'in_progress');
  expect(node.got('session.create')).toHaveLength(2);
});

test('`restart --model` takes a queued run away, and a paused run stays paused when the window opens', async () => {
  const { hal, node } = await TestSupervisor.start({}, { projects: PROJECTS });
  node.answers['harness.providers'] = () => ({ providers: null, missingModels: [] });
  const paused = await hal.startRun();
  await refuse(node, paused, HOURS);
  await hal.give('pause', { target: paused });
  const queued = await hal.startRun({ project: 'site' });
  await hal.give('restart', { target: queued, model: 'other/m' });
  expect(node.isBusy(queued)).toBe(true);

  await hal.pass(HOURS + MINUTES);
  expect([(await hal.run(paused)).state, node.isBusy(paused)]).toEqual(['paused', false]);
});

test('with both models limited, a run waits for the first to open', async () => {
  const { hal, node } = await TestSupervisor.start({
    projects: { app: { model: 'acme/m1', fallback_model: 'other/m' } },
  });
  const id = await hal.startRun();
  await refuse(node, id, 5 * HOURS);
  await refuse(node, id, HOURS, { model: 'other/m' });
  expect((await hal.run(id)).detail).toContain('other holds until 13:00');
  await hal.pass(HOURS + MINUTES);
  expect(modelsOf(node, id)).toEqual([undefined, 'other/m', 'other/m']);
});

test.each([
  ['none', undefined, 'has no known end'],
  ['months away', 90 * 24 * HOURS, 'is said to last until 2030-04-15'],
])(
  'with an end that is %s, one run tries each half hour, and a person is told once',
  async (_name, inMs, words) => {
    const { hal, node } = await TestSupervisor.start({}, { projects: PROJECTS });
    const ids = [await hal.startRun(), await hal.startRun({ project: 'site' })];
    for (const id of ids) await refuse(node, id, inMs);
    expect(await hal.alerts()).toMatchObject([{ message: expect.stringContaining(words) }]);

    for (let tries = 0; tries < 3; tries++) {
      await hal.pass(30 * MINUTES + 30 * SECONDS);
      const trying = ids.filter((id) => node.isBusy(id));
      expect(trying).toHaveLength(1);
      await refuse(node, trying[0] ?? '', inMs);
    }
    await hal.pass(37 * MINUTES);
    expect([ids.map((id) => node.isBusy(id)), await hal.alerts()]).toEqual([[true, true], []]);
    expect(await hal.events('alert.raised')).toHaveLength(1);
  },
);

test.each([-HOURS, SECONDS])('a limit that always ends in %d ms is no tight loop', async (inMs) => {
  const { hal, node } = await TestSupervisor.start();
  const id = await hal.startRun();
  for (let seconds = 0; seconds < 3600; seconds += 5) {
    if (node.isBusy(id)) await refuse(node, id, inMs);
    await hal.pass(5 * SECONDS);
  }
  expect([node.promptsOf(id).length, (await hal.alerts()).length]).toEqual([5, 1]);
});

test('`resume` tries at once, and `restart --model` leaves without asking the limited session for notes', async () => {
  const { hal, node } = await TestSupervisor.start();
  node.answers['harness.providers'] = () => ({ providers: null, missingModels: [] });
  const id = await hal.startRun();
  await refuse(node, id, 5 * HOURS);
  await hal.give('resume', { target: id });
  await refuse(node, id, 5 * HOURS);
  expect([await hal.stateOf(id), (await hal.events('usage.limited')).length]).toEqual([
    'working: usage_limit',
    1,
  ]);

  await hal.give('restart', { target: id, model: 'other/m' });
  expect(await hal.run(id)).toMatchObject({ reason: null, sessionIds: { length: 2 } });
  expect(node.promptsOf(id)).toHaveLength(3);
});

test('a fallback_model that is added meanwhile frees the run, and an ended run is no longer waited for', async () => {
  const { hal, node } = await TestSupervisor.start({}, { projects: PROJECTS });
  const [id, killed] = [await hal.startRun(), await hal.startRun({ project: 'site' })];
  for (const runId of [id, killed]) await refuse(node, runId, HOURS);
  await hal.give('kill', { target: killed });
  await hal.reload({ projects: { app: { fallback_model: 'other/m' } } });
  await node.endTurn(id);

  await hal.pass(HOURS + 6 * MINUTES);
  expect(
    hal.store.statement('SELECT key FROM usage_windows UNION ALL SELECT run_id FROM usage_waits').all(),
  ).toEqual([]);
});

test.each([
  ['bad_history', 'working', 2],
  ['rejected', 'waiting: provider', 1],
  ['model_unavailable', 'waiting: provider', 1],
] as const)('after %s, with no retry, a run is %s in session %d', async (cause, state, sessions) => {
  const { hal, node } = await TestSupervisor.start();
  const id = await hal.startRun();
  await node.endTurn(id, 'in_progress', { error: { cause, message: 'Its own words.' } });
  expect([await hal.stateOf(id), node.got('session.create').length, node.promptsOf(id).length]).toEqual([
    state,
    sessions,
    sessions,
  ]);
});

test.each([
  ['harness_failed', 'harness'],
  ['too_large', 'step_failed'],
] as const)('a step that fails with %s is not blamed on the provider', async (code, reason) => {
  const { hal, node } = await TestSupervisor.start();
  const id = await hal.startRun();
  node.answers['session.prompt'] = () => {
    throw new HalError(code, 'It broke.');
  };
  await hal.give('inject', { target: id, message: 'Use tabs' });
  await hal.pass(MINUTES);
  expect(await hal.stateOf(id)).toBe(`waiting: ${reason}`);
});
