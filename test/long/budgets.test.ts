import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Cost } from '../../protocol/records/cost.js';
import { toMicro } from '../../protocol/money.js';
import { byCall, byPrompt, COMPACT, type Behaviour, REPORT_DONE, shell } from '../support/model.js';
import { TestNode } from '../support/nodes.js';
import { Stack } from '../support/stack.js';
import { gate } from '../support/until.js';
import { middayZone } from '../support/zones.js';

/** At the scripted model's prices, each of these calls costs 30 cents. */
const CALL_USD = 0.3;
const DEAR = { input: 95_000, output: 1000 };

let stack: Stack;
let left: TestNode;
let right: TestNode;

beforeAll(async () => {
  stack = await Stack.prepare({
    projects: {
      shared: { budget: { daily_usd: 6 } },
      cutOff: { budget: { daily_usd: 30 } },
      compacting: { model: 'scripted/tiny' },
    },
    config: { timezone: middayZone(), auto_intervention: { kill_on_cost: { daily_limit_usd: 1000 } } },
  });
  left = new TestNode(
    stack,
    'left',
    ['alone', 'shared', 'orphan', 'cutOff', 'unwatched', 'near', 'counted', 'compacting'],
    { max_runs: 20 },
  );
  right = new TestNode(stack, 'right', ['shared']);
  await Promise.all([stack.startSupervisor(), left.start(), right.start()]);
});
afterAll(() => stack.destroy());

/** One turn that never ends. Each call differs, so that it is no loop to Hal. */
const forEver: Behaviour = ({ toolResults }) => ({
  tool: 'bash',
  args: { command: `echo ${toolResults}`, description: 'Count' },
  usage: DEAR,
});

const spentOn = (project: string) => stack.machine.calls(project).length * CALL_USD;

function expectStopNear(project: string, limitUsd: number, sessions: number) {
  expect(spentOn(project)).toBeGreaterThanOrEqual(limitUsd - 1e-6);
  expect(spentOn(project)).toBeLessThanOrEqual(limitUsd + sessions * CALL_USD - 1e-6);
}

/** While the supervisor is away, only a node's spool shows that a session is held at its allowance. */
function asksOn({ name }: TestNode) {
  const folder = stack.machine.path(name, 'data/spool');
  const spooled = readdirSync(folder).map((file) => readFileSync(join(folder, file), 'utf8'));
  return spooled.join().split('"allowance.asked"').length - 1;
}

test('a turn that loops for ever is stopped at its budget, waits for an admin, and goes on for the stated raise', async () => {
  const { api, machine } = stack;
  machine.teach('alone', forEver);
  expect((await stack.halctl('start', 'alone', 'Go on.', '--budget-usd', '3').finished()).stdout).toMatch(
    /Budget +\$3.00/,
  );
  const { id } = await api.reaches((await api.status('alone')).runs[0]?.id ?? '', 'waiting', 'budget');
  await api.logged(id, 'session.idle');
  expectStopNear('alone', 3, 1);
  expect(await api.eventTypes(id, /^budget/)).toEqual(['budget.warning', 'budget.exceeded']);

  const first = await api.asked(`Raise the budget of run ${id} by $1.50, to $4.50`);
  await api.call('POST', `/approvals/${first.id}/deny`);
  expect((await api.run(id)).detail).toContain('denied by admin');
  await api.steer('resume', id);
  const second = await api.asked(first.subject);
  expect(await api.run(id)).toMatchObject({ state: 'waiting', reason: 'budget' });

  await api.call('POST', `/approvals/${second.id}/approve`);
  await api.logged(id, 'budget.exceeded', 2);
  await api.logged(id, 'session.idle', 2);
  expectStopNear('alone', 4.5, 1);
  expect(await api.steer('kill', id)).toMatchObject({ budgetUsd: 4.5 });
  expect(await api.approvals()).toEqual([]);
});

test('two nodes that share a daily limit stop at it together, and one approval is asked for', async () => {
  const { api, machine } = stack;
  const both = gate();
  machine.teach('shared', async (call) => {
    if (new Set(machine.calls('shared').map(({ sessionId }) => sessionId)).size === 2) both.open();
    await both.opened;
    return forEver(call);
  });
  const runs = await Promise.all(
    ['left', 'right'].map((node) => api.start('shared', { node, worktree: true })),
  );
  for (const { id } of runs) await api.reaches(id, 'waiting', 'budget');
  for (const { id } of runs) await api.logged(id, 'session.idle');

  expectStopNear('shared', 6, 2);
  expect(await api.approvals()).toMatchObject([
    { kind: 'budget', subject: expect.stringContaining("shared's daily budget") },
  ]);
  expect(await api.start('shared')).toMatchObject({ state: 'queued', reason: 'budget' });
});

test('with the supervisor killed, a run works on up to its own budget, and one under a shared limit up to its allowance', async () => {
  const { api, machine } = stack;
  const killed = gate();
  for (const project of ['orphan', 'cutOff'])
    machine.teach(project, (call) => killed.opened.then(() => forEver(call)));
  const [orphan, cutOff] = [await api.start('orphan', { budgetUsd: 3 }), await api.start('cutOff')];
  await api.until('both first calls', () => spentOn('orphan') > 0 && spentOn('cutOff') > 0);

  await stack.supervisor.stop('SIGKILL');
  const asksBefore = asksOn(left);
  killed.open();
  await api.until('both to ask for more', () => asksOn(left) >= asksBefore + 2);
  expectStopNear('orphan', 3, 1);
  expect(spentOn('cutOff')).toBeLessThanOrEqual(30 / 20 + CALL_USD);

  const whileAway = spentOn('cutOff');
  await stack.startSupervisor();
  await api.reaches(orphan.id, 'waiting', 'budget');
  await api.until('the other to go on in the same turn', () => spentOn('cutOff') > whileAway);
  expect(await api.eventTypes(cutOff.id, /session.idle/)).toEqual([]);
  await api.steer('kill', cutOff.id);
  await api.logged(orphan.id, 'session.idle');
  expectStopNear('orphan', 3, 1);
});

test('with the agent killed, a session far from its limit makes two more calls, and one near it none', async () => {
  const { api, machine } = stack;
  const killed = gate();
  for (const project of ['unwatched', 'near'])
    machine.teach(project, (call) => killed.opened.then(() => forEver(call)));
  const [far, near] = [
    await api.start('unwatched', { budgetUsd: 3 }),
    await api.start('near', { budgetUsd: 0.2 }),
  ];
  await api.until('both first calls', () => spentOn('unwatched') > 0 && spentOn('near') > 0);
  await left.agent.stop('SIGKILL');
  killed.open();
  await api.until('two more calls', () => machine.calls('unwatched').length >= 3);

  await left.start();
  for (const { id } of [far, near]) {
    await api.reaches(id, 'waiting', 'budget');
    await api.logged(id, 'session.idle');
  }
  expectStopNear('unwatched', 3, 1);
  expectStopNear('near', 0.2, 1);
});

test("the ledger equals the model's own log, after restarts, subagents and compaction, with an estimate for a stream that hung", async () => {
  const { api, machine } = stack;
  const delegate = { tool: 'task', args: { description: 'Help', subagent_type: 'general', prompt: 'Help.' } };
  const cached = { text: 'Helped.', usage: { input: 200, cached: 5000, output: 70 } };
  machine.teach('counted', (call) =>
    call.parentSessionId
      ? cached
      : byPrompt([delegate, shell('true'), { hang: true, text: 'Well' }], [REPORT_DONE])(call),
  );
  machine.teach('compacting', byCall(COMPACT, REPORT_DONE));
  const before = await api.read(Cost, 'GET', '/cost');
  const logBefore = machine.modelLog.length;

  const { id } = await api.start('counted');
  await api.until('the call that hangs', () =>
    machine.calls('counted').some(({ step }) => step && 'hang' in step),
  );
  await api.steer('pause', id);
  await api.logged(id, 'session.idle', 2);
  await Promise.all([stack.supervisor.stop('SIGKILL'), left.agent.stop('SIGKILL')]);
  await Promise.all([stack.startSupervisor(), left.start()]);
  await api.steer('resume', id);
  for (const run of [{ id }, await api.start('compacting')]) {
    await api.reaches(run.id, 'done');
    await api.logged(run.id, 'session.ended');
  }

  const calls = machine.modelLog.slice(logBefore);
  const usages = calls.flatMap(({ model, step }) =>
    step && !('hang' in step) ? [{ model, input: 1000, output: 100, cached: 0, ...Object(step).usage }] : [],
  );
  const prices = { big: [3, 15, 0.3], tiny: [1, 5, 0.1] };
  const microUsd = usages.reduce(
    (sum, { model, input, output, cached: read }) =>
      sum + input * prices[model][0] + output * prices[model][1] + read * prices[model][2],
    0,
  );
  const tokens = usages.reduce((sum, usage) => sum + usage.input + usage.output + usage.cached, 0);

  const after = await api.read(Cost, 'GET', '/cost?by=project');
  const rows = after.rows.filter(({ key }) => key === 'counted' || key === 'compacting');
  expect(calls.map(({ kind }) => kind)).toContain('summary');
  // It is taken to read all that the call before it read and wrote, and the three tokens of its tool's "(no output)".
  const estimate = { tokens: 1203, microUsd: 1103 * 3 + 100 * 15 };
  expect(toMicro(after.approximateUsd) - toMicro(before.approximateUsd)).toBe(estimate.microUsd);
  expect(toMicro(after.estimatedUsd ?? 0) - toMicro(before.estimatedUsd ?? 0)).toBe(
    microUsd + estimate.microUsd,
  );
  expect(rows.reduce((sum, row) => sum + row.tokens, 0)).toBe(tokens + estimate.tokens);
  expect(rows.reduce((sum, row) => sum + row.cutOffCalls, 0)).toBe(1);
  expect((await stack.halctl('cost').finished()).stdout).toMatch(
    /ended before telling the tokens[^]*scripted\/big/,
  );
});
