// What a person writes in the checkout while the agent is down is theirs, although a turn or a job was under way.

import { existsSync, statSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { awaitFile, byCall, byPrompt } from '../support/model.js';
import { filesAt } from '../support/repository-cases.js';
import { Stack } from '../support/stack.js';
import { gate, until } from '../support/until.js';
import { firstEnv, harnessesOn, type Subject, SUBJECTS } from './subjects.js';

const { first, second, claude } = SUBJECTS;
/** Longer than the margin by which a write counts as the next tool's. */
const MARGIN_MS = 100;

let stack: Stack;

beforeAll(async () => {
  const projects = [first, second, claude].flatMap(({ name }) =>
    ['killed', 'stopped'].map((scene) => [`${name}-${scene}`, { harness: name }]),
  );
  stack = await Stack.prepare({ projects: { ...Object.fromEntries(projects), job: {} } });
  const { machine } = stack;
  Object.assign(machine.env, firstEnv(machine, 'home'));
  const harnesses = { ...harnessesOn(machine), plain: undefined };
  await Promise.all([stack.startSupervisor(), stack.startAgent({ agent: { harnesses } })]);
});
afterAll(() => stack.destroy());

const done = ({ tool }: Subject) => tool('hal_report', { status: 'done', summary: 'Done.' });

/** At a time of its own: file times lag the clock by up to a tick. */
async function personWrites(project: string, file: string) {
  const [repository, since] = [stack.machine.repository(project), Date.now()];
  const writtenAt = await until('a later write', () => {
    repository.write({ [file]: 'Mine.' });
    const { ctimeMs } = statSync(`${repository.directory}/${file}`);
    return ctimeMs > since && ctimeMs;
  });
  await until('the clock', () => Date.now() > writtenAt + MARGIN_MS);
}

async function expectOnlyWork(runs: { id: string; project: string }[]) {
  const results = await Promise.all(
    runs.map(async ({ id, project }) => {
      const { commit } = await stack.api.reaches(id, 'done');
      const repository = stack.machine.repository(project);
      return [project, filesAt(repository, commit), repository.read('later.md')];
    }),
  );
  expect(results).toEqual(runs.map(({ project }) => [project, ['README.md', 'work'], 'Mine.']));
}

test('after a crash of the agent, which turns and a job outlive', async () => {
  const { api, machine } = stack;
  const crashed = gate();
  const thinkers = [first, second].map((subject) => {
    const project = `${subject.name}-killed`;
    const work = byPrompt([subject.shell('true'), subject.shell('touch work')], [done(subject)]);
    machine.teach(project, async (call) => {
      if (call.userTexts.length === 1)
        await (call.toolResults === 0 ? personWrites(project, 'early.md') : crashed.opened);
      return work(call);
    });
    return project;
  });
  const job = first.tool('hal_job', { command: `${awaitFile(machine.path('go'))}; touch work` });
  machine.teach('job', async (call) => {
    if (machine.calls('job').length <= 1 && call.toolResults === 0) await personWrites('job', 'early.md');
    return byPrompt([job], [done(first)])(call);
  });

  const runs = await Promise.all([...thinkers, 'job'].map((project) => api.start(project)));
  await api.until('the models to think', () =>
    thinkers.every((project) => machine.calls(project).length === 2),
  );
  await api.logged(runs[2].id, 'session.idle');
  await stack.agent.stop('SIGKILL');
  crashed.open();
  machine.write('go', '');
  await until('the job to end', () => machine.processes(/hal-job/).length === 0);
  await until('the last calls', () => thinkers.every((project) => machine.calls(project).length === 3));
  for (const { project } of runs) await personWrites(project, 'later.md');

  await stack.startAgent();
  await expectOnlyWork(runs);
});

test('after a stop of the agent in the middle of a tool call', async () => {
  const { api, machine } = stack;
  const runs = await Promise.all(
    [first, second, claude].map((subject) => {
      const project = `${subject.name}-stopped`;
      machine.teach(project, byCall(subject.shell('touch work; tail -f ./work'), done(subject)));
      return api.start(project);
    }),
  );
  await api.until('the commands', () =>
    runs.every(({ project }) => existsSync(`${machine.repository(project).directory}/work`)),
  );
  await stack.agent.stop();
  for (const { project } of runs) await personWrites(project, 'later.md');

  await stack.startAgent();
  await expectOnlyWork(runs);
});
