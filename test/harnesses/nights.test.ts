// What ends a night's work, on each harness that Hal can hold within a turn.

import { afterAll, beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import type { ModelCall, Step } from '../../demo/model/index.js';
import { Cost } from '../../protocol/records/cost.js';
import { awaitFile, byPrompt } from '../support/model.js';
import { QUICK, Stack } from '../support/stack.js';
import { claudePlanOn, firstEnv, harnessesOn, type Subject, SUBJECTS } from './subjects.js';

const WINDOW_MS = 1000 * Number(process.env.HAL_TEST_WINDOW_SEC ?? 30);
const STORM = {
  seed: Number(process.env.HAL_PROPERTY_SEED ?? 1),
  blows: Number(process.env.HAL_STORM_BLOWS ?? 36),
};

const ON_PLANS: Subject[] = [SUBJECTS.first, SUBJECTS.second, { ...SUBJECTS.claude, name: 'plan' }];
const METERED: Subject[] = [SUBJECTS.first, SUBJECTS.second, SUBJECTS.claude];

let stack: Stack;

beforeAll(async () => {
  const projects = [
    ...ON_PLANS.flatMap(({ name }) =>
      ['a', 'b', 'late'].map((scene) => [`${name}-${scene}`, { harness: name }]),
    ),
    ...METERED.flatMap(({ name }) =>
      ['storm', 'crash', 'slow', 'cap'].map((scene) => [`${name}-${scene}`, { harness: name }]),
    ),
    ['fallback', { fallback_model: 'scripted/tiny' }],
    ['claude-helped', { harness: 'claude' }],
    ['plain-cap', { harness: 'plain' }],
    ['bad-end', {}],
  ];
  const auto_intervention = {
    ...QUICK,
    max_prompts: 1000,
    handover: { max_wait_sec: 0.5 },
    resume_on_idle: { ...QUICK.resume_on_idle, max_retries: 100 },
  };
  stack = await Stack.prepare({ projects: Object.fromEntries(projects), config: { auto_intervention } });
  const { machine, api } = stack;
  Object.assign(machine.env, firstEnv(machine, 'home'));
  await Promise.all([
    stack.startSupervisor(),
    stack.startAgent({ agent: { harnesses: { ...harnessesOn(machine), plan: claudePlanOn(machine) } } }),
  ]);
  await api.until('every harness', async () =>
    (await api.nodes())[0]?.harnesses.every(({ version }) => version),
  );
});
afterAll(() => stack.destroy());

const doneOn = ({ tool }: Subject) => tool('hal_report', { status: 'done', summary: 'All is done.' });

/** ChatGPT's refusal in the body, and a Claude plan's in the headers. */
function usageLimit(opensAt: number): Step {
  const seconds = Math.ceil(opensAt / 1000);
  const headers = {
    'anthropic-ratelimit-unified-status': 'rejected',
    'anthropic-ratelimit-unified-reset': String(seconds),
    'anthropic-ratelimit-unified-representative-claim': 'five_hour',
  };
  const error = {
    type: 'usage_limit_reached',
    message: 'The usage limit has been reached',
    resets_at: seconds,
  };
  return { status: 429, headers, body: { error } };
}

// It comes first, before any turn has shown the node a model's rate.
test("a first turn stops within one call of its budget, by the model's own price", async () => {
  const { machine, api } = stack;
  await Promise.all(
    METERED.map(async ({ name, shell, callUsd }) => {
      const project = `${name}-cap`;
      machine.teach(project, ({ toolResults }) => ({
        ...shell(`echo ${toolResults}`),
        usage: { input: 100_000, output: 10_000 },
      }));
      const { id } = await api.start(project, { budgetUsd: 750 * callUsd });
      await api.reaches(id, 'waiting', 'budget');
      await api.until('its exact cost', async () => (await api.run(id)).approximateUsd === 0);
      expect([name, machine.calls(project).length]).toEqual([name, 8]);
      expect((await api.run(id)).costUsd).toBeCloseTo(800 * callUsd, 4);
      await api.steer('kill', id);
    }),
  );
});

test.each(['pause', 'kill'])(
  'a %s in the middle of a long answer leaves that call estimated, and the others exact',
  async (brake) => {
    const { machine, api } = stack;
    await Promise.all(
      METERED.map(async ({ name, shell, callUsd }) => {
        const project = `${name}-slow`;
        const before = machine.calls(project).length;
        machine.teach(project, byPrompt([shell('true'), { hang: true, text: 'Well' }]));
        const { id } = await api.start(project);
        await api.until('the long answer', () => machine.calls(project).length === before + 2);
        await api.steer(brake, id);

        await api.until('the estimate beside the exact cost', async () => {
          const { costUsd, approximateUsd } = await api.run(id);
          return approximateUsd > 0 && Math.abs((costUsd ?? 0) - approximateUsd - callUsd) < 1e-6;
        });
        expect(Math.abs((await api.run(id)).approximateUsd / callUsd - 1)).toBeLessThan(0.2);
        if (brake === 'pause') await api.steer('kill', id);
      }),
    );
  },
);

test("a kill in the middle of a Claude subagent's answer counts that call too", async () => {
  const { machine, api } = stack;
  const { shell, tool, callUsd } = SUBJECTS.claude;
  const usage = { input: 100_000, output: 100 };
  const [lead, helper] = [
    byPrompt([tool('Agent', { description: 'Help', prompt: 'Help me.', run_in_background: false })]),
    byPrompt([
      { ...shell('true'), usage },
      { hang: true, text: 'Well', usage },
    ]),
  ];
  machine.teach('claude-helped', (call) => (call.userTexts[0]?.includes('Help me.') ? helper : lead)(call));
  const { id } = await api.start('claude-helped');
  await api.until('the long answer', () => machine.calls('claude-helped').length === 3);
  await api.steer('kill', id);

  await api.until('its sessions to end', async () => (await api.status()).sessions.length === 0);
  const { costUsd, approximateUsd } = await api.run(id);
  expect(costUsd).toBeCloseTo(callUsd + (2 * callUsd * 100_500) / 1500, 2);
  expect(approximateUsd).toBeGreaterThan(0);
});

test('a turn of a plain ACP agent is stopped by its budget, on an estimate', async () => {
  const { machine, api } = stack;
  const { shell } = SUBJECTS.plain;
  // Each call uses what Hal takes an unknown one to use, which costs $0.033.
  machine.teach('plain-cap', ({ toolResults }) => ({
    ...shell(`echo ${toolResults}; sleep 1`),
    usage: { input: 10_000, output: 200 },
  }));
  const { id } = await api.start('plain-cap', { budgetUsd: 0.09 });
  await api.reaches(id, 'waiting', 'budget');
  await api.logged(id, 'session.idle');
  expect(machine.calls('plain-cap').length).toBeLessThanOrEqual(4);
  await api.steer('kill', id);
});

test('a storm of brakes, restarts and loop breaks leaves the ledger equal to what the model has served', async () => {
  const { machine, api } = stack;
  const sample = <Value>(arbitrary: fc.Arbitrary<Value>, numRuns: number) =>
    fc.sample(arbitrary, { seed: STORM.seed, numRuns, unbiased: true });
  const moves = sample(fc.constantFrom('quick', 'quick', 'slow', 'slow', 'asked', 'loop', 'subagent'), 1000);
  const loopsLeft = new Map<unknown, number>();

  function stepOf({ name, shell, tool }: Subject, { sessionId, userTexts, lastUserText }: ModelCall): Step {
    if (lastUserText.startsWith('It is time to hand over')) return { text: 'There is nothing to note.' };
    const move = (loopsLeft.get(sessionId) ?? 0) > 0 ? 'again' : moves.pop();
    loopsLeft.set(sessionId, move === 'loop' ? 5 : (loopsLeft.get(sessionId) ?? 0) - 1);
    if (move === 'loop' || move === 'again') return shell('true');
    if (move === 'asked') return shell('touch asked');
    if (move !== 'subagent' || name === 'claude' || userTexts[0]?.includes('Help me.'))
      return shell(`echo ${moves.length}; sleep ${move === 'slow' ? 60 : 0.2}`);
    const task = { description: 'Help', prompt: 'Help me.' };
    return name === 'opencode'
      ? tool('task', { ...task, subagent_type: 'general' })
      : tool('subagent', { ...task, agent: 'general' });
  }
  for (const subject of METERED)
    machine.teach(`${subject.name}-storm`, async (call) => {
      const usage = { input: 20_000 + moves.length, output: 100 };
      const step = stepOf(subject, call);
      await sleep(moves.length % 100);
      return { ...step, usage };
    });

  const start = async ({ name }: Subject) => (await api.start(`${name}-storm`, { budgetUsd: 1000 })).id;
  const allBlows = sample(
    fc.tuple(fc.constantFrom('pause', 'pause', 'restart', 'halt', 'kill'), fc.nat(1200)),
    STORM.blows,
  );

  async function strike(subject: Subject, index: number) {
    const blows = allBlows.filter((_blow, position) => position % METERED.length === index);
    let [id, seen] = [await start(subject), 0];
    for (let next = blows.pop(); next; next = blows.pop()) {
      const [blow, afterMs] = next;
      await api.until(
        'a new call or an ask',
        async () =>
          machine.calls(`${subject.name}-storm`).length > seen || (await api.run(id)).state === 'waiting',
      );
      await sleep(afterMs);
      seen = machine.calls(`${subject.name}-storm`).length;
      if (blow === 'halt') {
        for (const command of ['halt', 'release'])
          await api.read(z.unknown(), 'POST', `/fleet/${command}`, {});
      } else if (blow !== 'restart' || (await api.run(id)).sessionId) await api.steer(blow, id);
      if (blow === 'pause') await api.steer('resume', id);
      if (blow === 'kill') id = await start(subject);
    }
    await api.steer('kill', id);
  }
  await Promise.all(METERED.map(strike));
  await api.until('every session to end', async () => (await api.status()).sessions.length === 0);
  await api.until('every command to end', () => machine.processes(/sleep 60/).length === 0);

  const cost = await api.read(Cost, 'GET', '/cost?by=project');
  for (const { name, callUsd } of METERED) {
    // Each of these models charges five times as much for output, and `callUsd` is for 1,000 tokens in and 100 out.
    const served = machine.calls(`${name}-storm`).reduce((sum, { step }) => {
      const { input = 1000, output = 100 } = (step && 'usage' in step && step.usage) || {};
      return sum + (callUsd * (input + 5 * output)) / 1500;
    }, 0);
    expect(served).toBeGreaterThan(0.2);
    expect(cost.rows.find(({ key }) => key === `${name}-storm`)).toMatchObject({
      key: `${name}-storm`,
      estimatedUsd: expect.closeTo(served, 4),
      approximateUsd: 0,
    });
  }
}, 600_000);

test('a call that a crash cuts off is estimated within 20%, charged and marked', async () => {
  const { machine, api } = stack;
  const usage = { input: 100_000, output: 500 };
  for (const subject of METERED) {
    const { name, shell, program, callUsd } = subject;
    const project = `${name}-crash`;
    const steps = (...list: Step[]) => list.map((step) => ({ ...step, usage }));
    const stop = { text: 'Stopping here.' };
    machine.teach(
      project,
      byPrompt(
        steps(shell('true'), stop),
        steps(shell('true'), shell('touch began; sleep 60')),
        steps(doneOn(subject), stop),
      ),
    );
    const { id } = await api.start(project);
    await api.until('the command', () => machine.processes(/^sleep 60/).length > 0);
    for (const { pid } of machine.processes(name === 'claude' ? /claude-agent/ : program))
      process.kill(pid, 'SIGKILL');

    const { costUsd, approximateUsd } = await api.reaches(id, 'done');
    const callsUsd = (calls: number) => (calls * callUsd * 102_500) / 1500;
    const lostCalls = name === 'claude' ? 2 : 1;
    expect(Math.abs(approximateUsd / callsUsd(lostCalls) - 1)).toBeLessThan(0.2);
    expect((costUsd ?? 0) - approximateUsd).toBeCloseTo(
      callsUsd(machine.calls(project).length - lostCalls),
      4,
    );
    expect((await stack.halctl('status', id).finished()).stdout).toMatch(/Cost +~\$/);
  }
});

test('two runs on each account wait out a usage window through a crash of the supervisor, with no person', async () => {
  const { machine, api } = stack;
  let opensAt = 0;
  const projects = ON_PLANS.flatMap((subject) =>
    ['a', 'b', 'late'].map((scene) => ({ subject, name: `${subject.name}-${scene}` })),
  );
  for (const { subject, name } of projects) {
    const work = byPrompt([subject.shell(awaitFile(machine.path('go'))), doneOn(subject)], [doneOn(subject)]);
    machine.teach(name, (call) => (Date.now() < opensAt ? usageLimit(opensAt) : work(call)));
  }
  const startAll = (pattern: RegExp) =>
    Promise.all(projects.filter(({ name }) => pattern.test(name)).map(({ name }) => api.start(name)));

  const early = await startAll(/-[ab]$/);
  await api.until('each to be in its tool', () =>
    early.every(({ project }) => machine.calls(project).length > 0),
  );
  opensAt = Date.now() + WINDOW_MS;
  machine.write('go', '');
  for (const { id } of early) {
    const { resumesAt } = await api.reaches(id, 'working', 'usage_limit');
    expect(Math.abs(Date.parse(resumesAt ?? '') - opensAt)).toBeLessThan(5000);
  }
  const late = await startAll(/-late$/);
  for (const { id } of late) await api.reaches(id, 'queued', 'usage_limit');
  expect((await stack.halctl('status').finished()).stdout).toMatch(/working \(usage_limit until \d\d:\d\d\)/);

  await stack.supervisor.stop('SIGKILL');
  await stack.startSupervisor();
  await api.until('half the window', () => Date.now() > opensAt - WINDOW_MS / 2);
  for (const { id } of [...early, ...late]) await api.reaches(id, 'done');

  const refusedOf = (project: string) =>
    machine.calls(project).filter(({ step }) => step && 'status' in step).length;
  expect(projects.map(({ name }) => refusedOf(name))).toEqual(ON_PLANS.flatMap(() => [1, 1, 0]));
  const notices = await api.events({ type: 'usage.limited' });
  expect(notices.map(({ data }) => String(data.provider)).toSorted()).toEqual(['plan', 'scripted']);
  expect(await api.events({ type: 'run.waiting', after: String(notices[0]?.id) })).toEqual([]);
});

test('a run works on fallback_model meanwhile, and returns to its own in the middle of a turn', async () => {
  const { machine, api } = stack;
  const { shell } = SUBJECTS.first;
  let opensAt: number | undefined;
  machine.teach('fallback', ({ model, toolResults }) => {
    opensAt ??= Date.now() + 6000;
    if (model === 'tiny') return shell(`sleep 0.5; echo ${toolResults}`);
    if (Date.now() < opensAt) return usageLimit(opensAt);
    return toolResults === 0 ? doneOn(SUBJECTS.first) : undefined;
  });

  const { id } = await api.start('fallback');
  await api.until(
    'its own model again',
    async () => (await api.events({ run: id, type: 'run.modelChanged' }))[1],
  );
  expect(await api.reaches(id, 'done')).toMatchObject({ model: 'scripted/big', sessionIds: { length: 1 } });
  expect(
    machine
      .calls('fallback')
      .map(({ model }) => model)
      .join(),
  ).toMatch(/^big(,tiny)+,big,big$/);
});

test.each([
  ['in the past', true, () => usageLimit(Date.now() - 3_600_000)],
  ['months away', false, () => usageLimit(Date.now() + 90 * 86_400_000)],
  [
    'unparsable',
    false,
    () => ({ status: 429, body: { error: { type: 'usage_limit_reached', resets_at: 'soon' } } }),
  ],
])(
  'a limit whose end is %s gets a wait, and a person if that is no end to go by',
  async (_name, isKnown, refusal) => {
    const { machine, api } = stack;
    const before = machine.calls('bad-end').length;
    machine.teach('bad-end', refusal);
    const { id } = await api.start('bad-end');
    const { resumesAt } = await api.reaches(id, 'working', 'usage_limit');
    expect(Date.parse(resumesAt ?? '') > Date.now()).toBe(isKnown);
    await api.until(
      'an alert',
      async () => isKnown || (await api.status()).alerts.some(({ message }) => /limit/.test(message)),
    );
    expect(machine.calls('bad-end')).toHaveLength(before + 1);

    machine.teach('bad-end', byPrompt([doneOn(SUBJECTS.first)]));
    await api.steer('resume', id);
    await api.reaches(id, 'done');
  },
);
