import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import Database from 'better-sqlite3';
import { packageFile } from '../../platform/paths.js';
import { byPrompt, REPORT_DONE, setStatus, shell } from '../support/model.js';
import { Stack } from '../support/stack.js';
import { gate } from '../support/until.js';

let stack: Stack;

beforeAll(async () => {
  const harnesses = { sharing: { acp: [packageFile('node_modules/.bin/opencode'), 'acp'] } };
  stack = await Stack.start({ projects: { mine: {}, old: {}, shared: {} }, agent: { harnesses } });
  await stack.pidOf('opencode');
});
afterAll(() => stack.destroy());

test("a person's session in a separate opencode is listed and left alone, and can be adopted once it is idle", async () => {
  const { machine, api } = stack;
  const answer = gate();
  machine.teach('mine', (call) =>
    answer.opened.then(() => byPrompt([], [shell('touch parser.js'), REPORT_DONE])(call)),
  );

  const cwd = machine.repository('mine').directory;
  const own = spawn(
    packageFile('node_modules/.bin/opencode'),
    ['run', '--title', 'My parser', 'Write a parser.'],
    { cwd, env: { ...machine.env, PWD: cwd }, stdio: 'ignore' },
  );
  const ended = once(own, 'exit');
  const session = await api.until(
    'the session',
    async () => machine.calls('mine').length > 0 && (await api.status('mine')).sessions[0],
  );
  expect(session).toMatchObject({ runId: null, project: 'mine', currentTask: 'My parser' });
  expect((await stack.halctl('adopt', 'mine').finished()).stderr).toMatch(/in another process[^]*--force/);

  answer.open();
  await ended;
  expect(machine.repository('mine').has('.context')).toBe(false);

  const callsBefore = machine.calls('mine').length;
  const { id } = await api.steer('adopt', session.id, { verify: 'true' });
  expect(await api.reaches(id, 'done')).toMatchObject({ sessionIds: [session.id], verified: true });
  expect(machine.calls('mine').at(-1)?.userTexts).toEqual([
    expect.stringContaining('Write a parser.'),
    expect.stringContaining('My parser'),
  ]);
  const usage = await api.events({ run: id, type: 'session.usage' });
  const ofRun = usage.filter(({ data }) => data.beforeRunAt === undefined);
  expect([usage.length - ofRun.length, ofRun.length]).toEqual([
    callsBefore,
    machine.calls('mine').length - callsBefore,
  ]);
  expect((await api.run(id)).costUsd).toBeCloseTo(
    ofRun.reduce((sum, { data }) => sum + Number(data.costUsd), 0),
    6,
  );
  expect((await api.call('POST', `/sessions/${session.id}/adopt`)).body.error.message).toContain(
    `belongs to run ${id}`,
  );
});

test('status shows how to attach, and resuming after two days asks first and shows what has changed', async () => {
  const { machine, api } = stack;
  machine.teach('old', byPrompt([shell(setStatus('blocked: need a key'))], [REPORT_DONE]));
  const { id } = await api.start('old');
  const { sessionId } = await api.reaches(id, 'waiting');

  const [, script = ''] =
    new RegExp(`(\\S+/attach) \\S+ ${sessionId}`).exec(
      (await stack.halctl('status', 'old').finished()).stdout,
    ) ?? [];
  expect(readFileSync(script, 'utf8')).toMatch(/OPENCODE_SERVER_PASSWORD=\w+ .*exec .* attach http:/);

  const threeDaysAgo = new Date(Date.now() - 3 * 24 * 3600 * 1000).toISOString();
  const database = new Database(machine.path('hal/supervisor/hal.db'));
  database.prepare('UPDATE sessions SET last_activity_at = ? WHERE id = ?').run(threeDaysAgo, sessionId);
  database.close();
  machine.repository('old').commit({ 'meanwhile.txt': 'new\n' });

  const refusal = await stack.halctl('resume', 'old').finished();
  expect(refusal).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/3d ago[^]*A commit[^]*meanwhile\.txt[^]*--confirm/),
  });
  expect((await stack.halctl('resume', 'old', '--confirm').finished()).status).toBe(0);
  await api.reaches(id, 'done');
});

test("a session of `opencode acp`, which shares opencode's store, is not taken for a person's", async () => {
  const { machine, api } = stack;
  machine.teach('shared', byPrompt([REPORT_DONE]));
  await api.reaches((await api.start('shared', { harness: 'sharing' })).id, 'done');

  const { directory } = machine.repository('shared');
  await (await stack.opencode()).session.create({ directory, title: 'My own' });
  await api.until("the person's", async () =>
    (await api.status('shared')).sessions.some(({ currentTask }) => currentTask === 'My own'),
  );
  expect(await api.events({ project: 'shared', type: 'session.found' })).toHaveLength(1);
});
