// One path through each of these features. Their rules are in test/core, and their edges in test/long.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Plan } from '../../protocol/records/plans.js';
import { byPrompt, REPORT_DONE, shell } from '../support/model.js';
import { Stack } from '../support/stack.js';
import { byRole, delegate, leading, TELL_DONE, verdict } from '../support/team.js';

const PROJECTS = {
  reviewed: { gates: [{ file: 'spec.md' }], verify: 'test -e mended.txt', review: ['validator'] },
  planned: {},
  lib: {},
  app: { goal: 'Use the new lib.' },
  team: {},
  dear: {},
};

let stack: Stack;

beforeAll(async () => {
  stack = await Stack.start({
    projects: PROJECTS,
    config: { dependencies: { app: { depends_on: ['lib'] } } },
  });
});
afterAll(() => stack.destroy());

test('a gated run fails verify, mends that, and passes its review', async () => {
  const { api, machine } = stack;
  const author = byPrompt([shell('touch work.txt'), REPORT_DONE], [shell('touch mended.txt'), TELL_DONE]);
  machine.teach('reviewed', byRole({ none: author, validator: byPrompt([verdict('pass', 'Fine.')]) }));
  const { id } = await api.start('reviewed');
  await api.reaches(id, 'queued', 'gate');

  machine.repository('reviewed').commit({ 'spec.md': 'Mend it.\n' });
  await api.steer('resume', id);

  expect((await api.reaches(id, 'done')).verified).toBe(true);
  const checks = await api.events({ run: id, type: 'run.checked' });
  expect(checks.map(({ data }) => [data.check, data.passed])).toEqual([
    ['verify', false],
    ['verify', true],
    ['secrets', true],
    ['review', true],
  ]);
});

test("a plan's second task builds on its first, and both land on its branch", async () => {
  const { api, machine } = stack;
  machine.teach('planned', (call) => {
    const command = call.userTexts[0]?.includes('Copy it.')
      ? 'cp first.txt second.txt'
      : 'echo one > first.txt';
    return byPrompt([shell(command), REPORT_DONE])(call);
  });
  const tasks = [
    { id: 'first', prompt: 'Write it.' },
    { id: 'second', prompt: 'Copy it.', dependencies: ['first'] },
  ];
  const { id, branch } = await api.read(Plan, 'POST', '/plans', { project: 'planned', tasks });

  await api.until('the plan', async () => (await api.read(Plan, 'GET', `/plans/${id}`)).state === 'done');
  expect(machine.repository('planned').git('show', `${branch}:second.txt`)).toBe('one');
});

test("a milestone starts the project that depends on it, whose session is told the milestone's commit", async () => {
  const { api, machine } = stack;
  for (const project of ['lib', 'app'])
    machine.teach(project, byPrompt([shell('touch work.txt'), REPORT_DONE]));
  const { commit } = await api.reaches((await api.start('lib')).id, 'done');

  const { id } = await api.until('the dependent run', async () => (await api.status('app')).runs[0]);
  expect(await api.reaches(id, 'done')).toMatchObject({
    goal: 'Use the new lib.',
    origin: { kind: 'dependency' },
  });
  expect(machine.calls('app')[0]?.lastUserText).toContain(`lib, at commit ${commit}`);
});

test("a delegate's result wakes its parent", async () => {
  const { api, machine } = stack;
  const researcher = () => ({ text: 'It is short.' });
  machine.teach('team', byRole({ coordinator: leading(delegate('researcher', 'Read it.')), researcher }));
  const { id } = await api.start('team', { role: 'coordinator' });

  expect((await api.reaches(id, 'done')).result).toContain('It is short.');
});

test('a turn that never ends is stopped at its budget, and an admin is asked for more', async () => {
  const { api, machine } = stack;
  // Each call costs 30 cents, and differs from the last, so that it is no loop to Hal.
  const usage = { input: 95_000, output: 1000 };
  machine.teach('dear', ({ toolResults }) => ({ ...shell(`echo ${toolResults}`), usage }));
  const { id } = await api.start('dear', { budgetUsd: 1 });

  await api.reaches(id, 'waiting', 'budget');
  await api.asked(`Raise the budget of run ${id} by $0.50, to $1.50`);
  await api.logged(id, 'session.idle');
  expect(machine.calls('dear').length).toBeGreaterThanOrEqual(4);
  expect(machine.calls('dear').length).toBeLessThanOrEqual(5);
});
