import { chmodSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { errors } from '../../demo/model/index.js';
import { identify } from '../../platform/processes.js';
import { awaitFile, byPrompt, COMMIT, REPORT_DONE, setStatus, shell } from '../support/model.js';
import { Stack, TOKEN } from '../support/stack.js';
import { gate } from '../support/until.js';

let stack: Stack;

beforeAll(async () => {
  const plain = [
    'repair',
    'stuck',
    'blocked',
    'failing',
    'guest',
    'busy',
    'refused',
    'crash',
    'steered',
    'notes',
    '50%41',
  ];
  stack = await Stack.start({
    projects: {
      ...Object.fromEntries(plain.map((name) => [name, {}])),
      restless: { auto_intervention: { max_prompts: 4 } },
      slow: { verify: 'sleep 600', verify_timeout_minutes: 0.005, auto_intervention: { check_retries: 0 } },
    },
  });
});
afterAll(() => stack.destroy());

test('a run that stops halfway is resumed, fails verify once, repairs it, and is done', async () => {
  const { machine, api } = stack;
  const repository = machine.repository('repair');
  repository.write({ '.context/PROGRESS.md': '# Progress\n\nStatus: done\n\nAn earlier run.\n' });
  machine.teach(
    'repair',
    byPrompt(
      [shell('echo half > draft.txt; echo "Task: write the answer" >> .context/CURRENT_TASK.md')],
      [shell(`echo 41 > answer.txt && ${COMMIT}`), REPORT_DONE, { text: 'I wrote the answer.' }],
      [shell(`echo 42 > answer.txt && ${COMMIT}`), REPORT_DONE, { text: 'The answer is 42.' }],
    ),
  );

  const verify = 'grep -q 42 answer.txt || { echo "expected 42"; exit 3; }';
  const { status, stdout } = await stack
    .halctl('start', 'REPAIR', 'Find the answer.', '--verify', verify, '--wait')
    .finished();

  const { runs, sessions } = await api.status('repair');
  const run = await api.reaches(runs[0]?.id ?? '', 'done');
  expect(status).toBe(0);
  expect(stdout).toMatch(/run\.resumed[^]*verify failed[^]*verify passed[^]*run\.done/);
  expect(run).toMatchObject({
    verified: true,
    branch: 'main',
    summary: 'I wrote the answer. Then: The answer is 42.',
    costUsd: 0.036,
  });
  expect(run.commit).toBe(repository.git('rev-parse', 'HEAD'));
  expect(repository.git('show', `${run.commit}:answer.txt`)).toBe('42');
  expect(repository.git('ls-tree', '-r', '--name-only', 'HEAD')).not.toContain('.context');

  const prompts = machine.calls('repair').at(-1)?.userTexts;
  expect(prompts).toEqual([
    expect.stringContaining('Find the answer.'),
    expect.stringContaining('`Status: done`'),
    expect.stringMatching(/exited with status 3[^]*expected 42/),
  ]);
  expect(sessions).toMatchObject([
    {
      id: run.sessionId,
      model: 'scripted/big',
      tokens: { prompt: 8000, completion: 800, total: 8800 },
      contextTokens: 1100,
      contextLimit: 200_000,
      currentTask: 'write the answer',
    },
  ]);
});

test('a run that never progresses waits for a person, and inject revives it with the text unchanged', async () => {
  const { machine, api } = stack;
  const message = `Say "it's" $(touch x) {{goal}} <b>&amp;</b>\n  두 번째 줄 @README.md`;
  machine.teach('stuck', (call) =>
    call.lastUserText === message ? byPrompt([REPORT_DONE])(call) : { text: 'Hm.' },
  );

  const { id } = await api.start('stuck');
  await api.reaches(id, 'waiting', 'no_progress');
  // The goal, two resumes, the request for notes, and the new session's goal.
  expect(machine.calls('stuck')).toHaveLength(5);
  expect((await stack.halctl('status').finished()).stdout).toMatch(/^stuck \(\w+\): The session stops/);

  expect((await stack.halctl('inject', 'stuck', message).finished()).status).toBe(0);
  expect(await api.reaches(id, 'done')).toMatchObject({ verified: false });
});

test('a run that changes a file on every turn stops at max_prompts, and inject revives it', async () => {
  const { machine, api } = stack;
  machine.teach('restless', (call) =>
    byPrompt([call.lastUserText === 'Finish.' ? REPORT_DONE : shell('echo more >> log.txt')])(call),
  );

  const { id } = await api.start('restless');
  await api.reaches(id, 'waiting', 'prompt_limit');
  expect(machine.calls('restless')).toHaveLength(8);

  await api.steer('inject', id, { message: 'Finish.' });
  const { commit } = await api.reaches(id, 'done');
  const repository = machine.repository('restless');
  expect(commit).toBe(repository.git('rev-parse', 'HEAD'));
  expect(repository.git('show', `${commit}:log.txt`)).toBe('more\nmore\nmore\nmore');
});

test('a blocked run is not nudged, makes --wait exit 1, and goes on after resume', async () => {
  const { machine, api } = stack;
  const block = shell(setStatus('blocked: need the signing key', 'CURRENT_TASK.md'));
  machine.teach('blocked', byPrompt([block], [REPORT_DONE]));

  const { status, stdout } = await stack
    .halctl('start', 'blocked', 'Sign it.', '--wait', '--json')
    .finished();
  const run = JSON.parse(stdout);
  expect(status).toBe(1);
  expect(run).toMatchObject({
    state: 'waiting',
    reason: 'blocked',
    detail: expect.stringContaining('need the signing key'),
  });
  expect(machine.calls('blocked')).toHaveLength(2);

  await api.steer('resume', run.sessionId);
  await api.reaches(run.id, 'done');
});

test('a verify that runs out of time fails', async () => {
  stack.machine.teach('slow', byPrompt([REPORT_DONE]));
  const { id } = await stack.api.start('slow');
  expect((await stack.api.reaches(id, 'waiting', 'check_failed')).detail).toContain('ran out of time');
});

test('in place, a dirty tree is announced and kept, and the result is a commit that leaves it out', async () => {
  const { machine, api } = stack;
  const repository = machine.repository('guest');
  repository.write({ 'README.md': 'staged\n', 'untracked.txt': 'mine\n' });
  repository.git('add', 'README.md');
  const head = repository.git('rev-parse', 'HEAD');
  repository.write({ '.git/hooks/reference-transaction': '#!/bin/sh\nenv >> .git/hook-env\n' });
  chmodSync(`${repository.directory}/.git/hooks/reference-transaction`, 0o755);
  machine.teach('guest', byPrompt([shell('echo theirs > own.txt; env > .context/env'), REPORT_DONE]));

  const { stdout } = await stack
    .halctl(
      'start',
      'guest',
      'Tidy up.',
      '--in-place',
      '--verify',
      `env >> '${repository.directory}/.context/env'`,
    )
    .finished();
  const [ref, id] = /refs\/hal\/runs\/(\w+)\/start/.exec(stdout) ?? [];
  const run = await api.reaches(id ?? '', 'done');

  expect(repository.git('show', `${ref}:untracked.txt`)).toBe('mine');
  expect(repository.git('diff', '--name-only', head, run.commit ?? '')).toBe('own.txt');
  expect(repository.git('rev-parse', 'HEAD', 'HEAD^').split('\n')).toEqual([run.commit, head]);
  expect(repository.git('status', '--porcelain', '--ignored')).toBe(
    'M  README.md\n?? untracked.txt\n!! .context/',
  );
  expect(repository.read('.context/env') + repository.read('.git/hook-env')).not.toContain(TOKEN);
  expect(repository.read('.context/env')).not.toMatch(/^OPENCODE_SERVER_PASSWORD=./m);
});

test('a run with no goal continues what .context/ describes, and is refused if that is nothing', async () => {
  const { machine, api } = stack;
  expect((await api.call('POST', '/runs', { project: 'notes' })).body.error.code).toBe('no_goal');

  machine
    .repository('notes')
    .write({ '.context/PROGRESS.md': 'Status: in_progress\n\n- [ ] write the parser\n' });
  machine.teach('notes', byPrompt([REPORT_DONE]));
  const { id } = await api.start('notes', { goal: undefined });
  expect(await api.reaches(id, 'done')).toMatchObject({ goal: null });
});

test('a message joins a busy turn at once, and the end of that turn names both prompts', async () => {
  const { machine, api } = stack;
  const answer = gate();
  machine.teach('busy', async (call) => {
    if (call.lastUserText === 'Hurry.') return byPrompt([REPORT_DONE])(call);
    await answer.opened;
    return shell('true');
  });

  const { id } = await api.start('busy');
  await api.steer('inject', id, { message: 'Hurry.' });
  await api.logged(id, 'run.injected');
  answer.open();
  await api.reaches(id, 'done');

  expect(await api.events({ run: id, type: 'session.idle' })).toMatchObject([
    { data: { turn: { prompts: { length: 2 } } } },
  ]);
});

test('a message during a verify cancels it, and the later files are what is checked', async () => {
  const { machine, api } = stack;
  machine.teach('steered', byPrompt([REPORT_DONE], [shell('touch later'), REPORT_DONE]));

  const { id } = await api.start('steered', { verify: `[ -e later ] || ${awaitFile('never')}` });
  await api.logged(id, 'job.started');
  await api.steer('inject', id, { message: 'One more file.' });
  const { commit } = await api.reaches(id, 'done');

  expect(await api.events({ run: id, type: 'job.finished' })).toMatchObject([
    { data: { outcome: 'cancelled' } },
    { data: { exitCode: 0 } },
  ]);
  expect(machine.repository('steered').git('ls-tree', '--name-only', commit ?? '')).toContain('later');
});

test('an unknown model fails the start, and a 401 waits for a person', async () => {
  const { machine, api } = stack;
  const unknown = await api.start('refused', { model: 'scripted/bigg' });
  expect((await api.reaches(unknown.id, 'failed', 'start_failed')).detail).toContain(
    'Did you mean "scripted/big"?',
  );

  machine.teach('refused', () => errors.unauthorized);
  const { id } = await api.start('refused', { model: 'scripted/tiny' });
  expect((await api.reaches(id, 'waiting', 'auth')).detail).toContain('The API key is not valid.');
  expect(machine.calls('refused')).toMatchObject([{ model: 'tiny' }]);
});

test('a directory that opencode would take for another fails the start', async () => {
  const { id } = await stack.api.start('50%41');
  expect((await stack.api.reaches(id, 'failed', 'start_failed')).detail).toMatch(
    /50%41 for .*50A\. Give the directory a name with no %/,
  );
});

test('after a crash of opencode its leftover processes are ended and the same session is resumed', async () => {
  const { machine, api } = stack;
  machine.teach('crash', byPrompt([shell('echo $$ > .context/pid; exec sleep 600')], [REPORT_DONE]));

  const { id } = await api.start('crash');
  const leftover = await api.until('the command to run', () =>
    machine.repository('crash').pidIn('.context/pid'),
  );
  process.kill(await stack.pidOf('opencode'), 'SIGKILL');

  expect((await api.reaches(id, 'done')).sessionIds).toHaveLength(1);
  expect(identify(leftover)).toBeUndefined();
  expect(machine.calls('crash')).toHaveLength(3);
  expect(await api.events({ run: id, type: 'run.resumed' })).toMatchObject([
    { data: { cause: 'harness_crash' } },
  ]);
});
