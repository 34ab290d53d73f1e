import { rmSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { ModelCall } from '../../demo/model/index.js';
import {
  awaitFile,
  byPrompt,
  bySession,
  COMPACT,
  isHandoverPrompt,
  REPORT_DONE,
  setStatus,
  shell,
} from '../support/model.js';
import { Stack } from '../support/stack.js';
import { gate } from '../support/until.js';

let stack: Stack;

beforeAll(async () => {
  const tiny = { model: 'scripted/tiny' };
  stack = await Stack.start({
    projects: {
      compacting: tiny,
      looping: tiny,
      silent: { auto_intervention: { handover: { timeout_sec: 1, max_wait_sec: 0.5 } } },
      filling: { auto_intervention: { restart_on_compaction: { context_percent: 50 } } },
      tasks: {},
      patient: {},
      eager: {},
      killed: {},
      locked: {},
    },
  });
});
afterAll(() => stack.destroy());

const WRITE_NOTES = shell('echo "Stopped at the printer." >> .context/PROGRESS.md');

async function causes(id: string) {
  return (await stack.api.events({ run: id, type: 'run.handover' })).map(({ data }) => data.cause);
}

function firstCallOf(project: string, sessionId: string | undefined) {
  return stack.machine.calls(project).find((call) => call.sessionId === sessionId);
}

test('two compactions in mid-turn lead to a handover with the goal, the notes, the messages and the files', async () => {
  const { machine, api } = stack;
  const [injected, writing] = [gate(), gate()];
  let steps = 0;
  const oldSession = async (call: ModelCall) => {
    if (isHandoverPrompt(call)) return writing.opened.then(() => byPrompt([WRITE_NOTES])(call));
    await injected.opened;
    const work = [shell('echo changed > README.md; echo new > untracked.txt'), COMPACT, COMPACT];
    return work[steps++] ?? { hang: true as const };
  };
  machine.teach('compacting', bySession(oldSession, byPrompt([REPORT_DONE])));

  const { id } = await api.start('compacting', { goal: 'Write the {{printer}}.' });
  await api.steer('inject', id, { message: 'Use tabs.' });
  await api.logged(id, 'run.injected');
  injected.open();
  await api.reaches(id, 'handover');
  await api.steer('inject', id, { message: 'And be brief.' });
  writing.open();

  const { sessionIds, sessionId } = await api.reaches(id, 'done');
  const calls = machine.calls('compacting');
  expect(await causes(id)).toEqual(['compaction']);
  expect(sessionIds).toEqual([calls[0]?.sessionId, sessionId]);
  expect(calls.at(-1)?.userTexts).toEqual([
    expect.stringMatching(/Write the \{\{printer\}\}\.[^]*Use tabs\.[^]*Stopped at the printer\./),
    'And be brief.',
  ]);
  expect(calls.at(-1)?.userTexts[0]).not.toMatch(/be brief|Notes by Hal/);
  expect(calls.findLastIndex((call) => call.sessionId !== sessionId)).toBeLessThan(
    calls.findIndex((call) => call.sessionId === sessionId),
  );

  const repository = machine.repository('compacting');
  expect(repository.git('diff', '--name-status', 'HEAD^', 'HEAD')).toBe('M\tREADME.md\nA\tuntracked.txt');
  expect(repository.git('status', '--porcelain')).toBe('');
  expect(repository.git('show', `refs/hal/runs/${id}/handover-1:untracked.txt`)).toBe('new');
});

test('a session whose tool never ends and that ignores the handover prompt gets its notes written for it', async () => {
  const { machine, api } = stack;
  const repository = machine.repository('silent');
  repository.git('checkout', '--quiet', '--detach');
  const todos = [{ content: 'Test the lexer', status: 'pending', priority: 'high' }];
  const work = [
    { tool: 'todowrite', args: { todos }, text: 'The lexer is next.' },
    shell('echo draft > lexer.js; exec sleep 600'),
  ];
  machine.teach('silent', bySession(byPrompt(work, [{ hang: true }]), byPrompt([REPORT_DONE])));

  const { id } = await api.start('silent');
  await api.until('the tool', async () => repository.has('lexer.js') && (await api.run(id)).sessionId);
  const { status, stdout } = await stack.halctl('restart', 'silent').finished();
  expect([status, stdout]).toEqual([0, expect.stringContaining('handover')]);

  const { sessionIds } = await api.reaches(id, 'done');
  expect(firstCallOf('silent', sessionIds[1])?.lastUserText).toMatch(
    /\[ \] Test the lexer[^]*lexer\.js[^]*The lexer is next/,
  );
  expect(repository.git('show', `refs/hal/runs/${id}/handover-1:lexer.js`)).toBe('draft');
  expect(machine.calls('silent').filter((call) => call.sessionId === sessionIds[0])).toHaveLength(3);
});

test('a restart right after the start waits for the first session, and replaces it', async () => {
  const { machine, api } = stack;
  const first = (call: ModelCall) => (isHandoverPrompt(call) ? { text: 'Bye.' } : { hang: true as const });
  machine.teach('eager', bySession(first, byPrompt([REPORT_DONE])));

  const { id } = await api.start('eager');
  await api.reaches(id, 'working');
  await api.steer('restart', id);

  expect((await api.reaches(id, 'done')).sessionIds).toHaveLength(2);
});

test('a running tool is left to finish', async () => {
  const { machine, api } = stack;
  const repository = machine.repository('patient');
  const build = shell(`touch began; ${awaitFile('.context/go')}; touch built`);
  machine.teach('patient', bySession(byPrompt([build, { hang: true }], []), byPrompt([REPORT_DONE])));

  const { id } = await api.start('patient');
  await api.until('the tool', async () => repository.has('began') && (await api.run(id)).sessionId);
  await api.steer('restart', id);
  await stack.handoverWaits(id, 'Let the running tool finish');
  repository.write({ '.context/go': '' });

  await api.reaches(id, 'done');
  expect(repository.has('built')).toBe(true);
});

test('each finished task gets a new session, for as long as they make progress', async () => {
  const { machine, api } = stack;
  const task = (name: string) =>
    byPrompt(
      [
        shell(
          `touch ${name}; ${setStatus('done', 'CURRENT_TASK.md')}; echo 'Task: ${name}' >> .context/CURRENT_TASK.md`,
        ),
      ],
      [],
    );
  machine.teach('tasks', bySession(task('one'), task('two'), task('three'), byPrompt([REPORT_DONE])));

  const { id } = await api.start('tasks');
  expect((await api.reaches(id, 'done')).sessionIds).toHaveLength(4);
  expect((await api.events({ run: id, type: 'task.completed' })).map(({ data }) => data.task)).toEqual([
    'one',
    'two',
    'three',
  ]);
});

test('context_percent hands over before any compaction', async () => {
  const { machine, api } = stack;
  const large = { ...shell('true'), usage: { input: 120_000 } };
  machine.teach('filling', bySession(byPrompt([large, { hang: true }], []), byPrompt([REPORT_DONE])));

  const { id } = await api.start('filling');
  await api.reaches(id, 'done');
  expect(await causes(id)).toEqual(['context']);
});

test('sessions that only ever compact end at a person, and are then silent', async () => {
  const { machine, api } = stack;
  machine.teach('looping', () => ({ ...COMPACT, delayMs: 200 }));

  const { id } = await api.start('looping');
  expect((await api.reaches(id, 'waiting', 'no_progress')).sessionIds).toHaveLength(3);
  expect((await api.status(id)).sessions.map(({ status }) => status)).toEqual(['ended', 'ended', 'idle']);
  expect(machine.calls('looping').length).toBeLessThan(40);
});

test('a kill while a handover is pending starts no new session', async () => {
  const { machine, api } = stack;
  machine.teach('killed', byPrompt([shell(setStatus('blocked: tired'))], [{ hang: true }]));
  const { id } = await api.start('killed');
  await api.reaches(id, 'waiting');

  await api.steer('restart', id);
  await stack.handoverWaits(id, 'Let the session write');
  await api.steer('kill', id);
  await api.until(
    'the workflow to end',
    async () => (await stack.describeWorkflow(id)).status.name === 'COMPLETED',
  );

  await api.logged(id, 'session.ended');
  expect(await api.run(id)).toMatchObject({ state: 'killed', sessionIds: { length: 1 } });
});

test('a snapshot that fails stops the handover and says why, and resume finishes it', async () => {
  const { machine, api } = stack;
  const repository = machine.repository('locked');
  machine.teach(
    'locked',
    bySession(byPrompt([shell(setStatus('blocked: tired'))], []), byPrompt([REPORT_DONE])),
  );
  const { id } = await api.start('locked');
  await api.reaches(id, 'waiting');

  const lock = `.git/refs/hal/runs/${id}/handover-1.lock`;
  repository.write({ [lock]: '' });
  await api.steer('restart', id);
  expect(await api.reaches(id, 'waiting', 'snapshot_failed')).toMatchObject({
    detail: expect.stringContaining('handover-1.lock'),
    sessionIds: { length: 1 },
  });

  rmSync(`${repository.directory}/${lock}`);
  await api.steer('resume', id);
  expect((await api.reaches(id, 'done')).sessionIds).toHaveLength(2);
  expect(machine.calls('locked').filter(isHandoverPrompt)).toHaveLength(1);
});
