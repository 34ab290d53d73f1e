import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Approval, pageOf } from '../../protocol/records/index.js';
import { byPrompt, bySession, REPORT_DONE, shell } from '../support/model.js';
import { Stack } from '../support/stack.js';

const ASK_TOUCH = [{ tool: 'bash', pattern: 'touch *', action: 'ask' }];
const DELEGATE = { tool: 'task', args: { description: 'Help', subagent_type: 'general', prompt: 'Help.' } };

let stack: Stack;

beforeAll(async () => {
  stack = await Stack.start({
    projects: {
      child: {},
      question: {},
      inHarness: {},
      ruled: {
        permissions: [
          ...ASK_TOUCH,
          { tool: 'bash', pattern: 'rm *', action: 'deny' },
          { tool: 'edit', pattern: 'secrets/*', action: 'deny' },
        ],
      },
      allowed: { permissions: [{ tool: 'bash', pattern: 'git status*', action: 'allow' }] },
      always: { permissions: ASK_TOUCH },
      late: { permissions: ASK_TOUCH, auto_intervention: { approval_timeout_minutes: 0.01 } },
      dying: { permissions: ASK_TOUCH },
      outage: { permissions: ASK_TOUCH },
    },
  });
});
afterAll(() => stack.destroy());

async function approvalsOf(runId: string, state = 'pending') {
  const { items } = await stack.api.read(pageOf(Approval), 'GET', `/approvals?state=${state}`);
  return items.filter((approval) => approval.runId === runId);
}

async function nextApproval(runId: string) {
  return stack.api.until('an approval', async () => (await approvalsOf(runId))[0]);
}

async function decide(id: string, verb: string, body: object = {}) {
  return stack.api.call('POST', `/approvals/${id}/${verb}`, body);
}

test("a child's ask holds its parent's run until a person approves, and the first decision wins", async () => {
  const { machine, api } = stack;
  const read = { tool: 'read', args: { filePath: machine.writeJson('outside.json', 'far away') } };
  machine.teach('child', (call) => byPrompt(call.parentSessionId ? [read] : [DELEGATE, REPORT_DONE])(call));

  const { id } = await api.start('child');
  const approval = await nextApproval(id);
  expect(approval).toMatchObject({
    kind: 'permission',
    project: 'child',
    node: 'node-1',
    subject: expect.stringContaining('external_directory'),
  });
  expect(await api.run(id)).toMatchObject({
    state: 'waiting',
    reason: 'approval',
    detail: expect.stringContaining(approval.id),
  });
  expect((await api.status(id)).sessions.map(({ status }) => status)).toEqual(['busy', 'asking']);
  expect((await stack.halctl('approvals').finished()).stdout).toContain(approval.subject);

  expect((await stack.halctl('approve', approval.id, 'anone').finished()).stderr).toContain(
    'no approval "anone"',
  );
  expect((await stack.halctl('approve', approval.id).finished()).status).toBe(0);
  expect(await decide(approval.id, 'deny')).toMatchObject({
    status: 409,
    body: { error: { message: expect.stringContaining('approved by admin') } },
  });

  await api.reaches(id, 'done');
  expect(machine.calls('child').map(({ lastToolResult }) => lastToolResult)).toContainEqual(
    expect.stringContaining('far away'),
  );
  expect(machine.calls('child')).toHaveLength(5);
});

test('a question is answered, or denied with a reason that the model reads', async () => {
  const { machine, api } = stack;
  const options = ['SQLite', 'Postgres'].map((label) => ({ label, description: label }));
  const ask = (question: string) => ({
    tool: 'question',
    args: { questions: [{ question, header: 'Choice', options }] },
  });
  machine.teach('question', byPrompt([ask('Which database?'), ask('And for tests?'), REPORT_DONE]));

  const { id } = await api.start('question');
  const first = await nextApproval(id);
  expect(first).toMatchObject({
    kind: 'question',
    subject: 'Which database?',
    detail: 'Options: SQLite / Postgres',
  });
  expect((await decide(first.id, 'approve')).body.error.hint).toContain('answer');
  expect((await decide(first.id, 'answer', { text: ' ' })).status).toBe(400);
  await decide(first.id, 'answer', { text: 'DuckDB' });
  await decide((await nextApproval(id)).id, 'deny', { reason: 'Choose by yourself.' });

  await api.reaches(id, 'done');
  expect(machine.calls('question').slice(1, 3)).toMatchObject([
    { lastToolResult: expect.stringContaining('DuckDB') },
    { lastToolResult: expect.stringContaining('Choose by yourself.') },
  ]);
});

test('deny and ask bind where the harness would allow, in subagents and jobs too', async () => {
  const { machine, api } = stack;
  const repository = machine.repository('ruled');
  const write = {
    tool: 'write',
    args: { filePath: `${repository.directory}/src/../secrets/key`, content: 'x' },
  };
  const child = [shell('echo hi && /bin/rm README.md'), shell('touch by-child')];
  const parent = [{ tool: 'hal_job', args: { command: 'rm README.md' } }, write, DELEGATE, REPORT_DONE];
  machine.teach('ruled', (call) => byPrompt(call.parentSessionId ? child : parent)(call));

  const { id } = await api.start('ruled');
  await stack.halctl('deny', (await nextApproval(id)).id, 'Not today.').finished();
  await api.reaches(id, 'done');

  expect(repository.git('status', '--porcelain')).toBe('');
  expect(await api.eventTypes(id, /tool.denied|job/)).toEqual(Array(3).fill('tool.denied'));
  expect(machine.calls('ruled').map(({ lastToolResult }) => lastToolResult)).toContainEqual(
    expect.stringContaining('Not today.'),
  );
});

test("allow answers the harness's ask, but not for a command that only begins like the pattern", async () => {
  const { machine, api } = stack;
  const repository = machine.repository('allowed');
  repository.commit({ 'opencode.json': '{ "permission": { "bash": "ask" } }', x: '' });
  const done = { tool: 'hal_report', args: { status: 'done', summary: 'Clean.' } };
  machine.teach(
    'allowed',
    byPrompt([
      shell('git status --short'),
      shell('git status; rm -rf x'),
      { tool: 'hal_job', args: { command: 'rm x' } },
      done,
    ]),
  );

  const { id } = await api.start('allowed');
  await decide((await nextApproval(id)).id, 'deny');
  await decide((await nextApproval(id)).id, 'deny');
  await api.reaches(id, 'done');

  expect((await approvalsOf(id, 'all')).map(({ subject }) => subject)).toEqual([
    'bash: git status; rm -rf x',
    'bash: rm x',
  ]);
  expect(repository.has('x')).toBe(true);
});

test('--always covers the same command for the rest of that run only', async () => {
  const { machine, api } = stack;
  machine.teach('always', byPrompt([shell('touch a'), shell('touch a'), shell('touch b'), REPORT_DONE]));

  const { id } = await api.start('always');
  await nextApproval(id);
  await stack.halctl('approve', 'always', '--always').finished();
  expect(await nextApproval(id)).toMatchObject({ subject: 'bash: touch b' });
  await decide(id, 'approve');
  await api.reaches(id, 'done');

  expect(await nextApproval((await api.start('always')).id)).toMatchObject({ subject: 'bash: touch a' });
});

test('an approval that nobody decides in time is denied', async () => {
  stack.machine.teach('late', byPrompt([shell('touch a'), REPORT_DONE]));
  const { id } = await stack.api.start('late');
  await stack.api.reaches(id, 'done');

  expect(await approvalsOf(id, 'all')).toMatchObject([{ state: 'denied', decidedBy: 'timeout' }]);
  expect(stack.machine.calls('late')[1]?.lastToolResult).toContain('Nobody answered in time');
});

test('an ask that a person answers in the harness is withdrawn', async () => {
  const { machine, api } = stack;
  machine.teach(
    'inHarness',
    byPrompt([{ tool: 'read', args: { filePath: machine.writeJson('outside.json', 1) } }, REPORT_DONE]),
  );
  const { id } = await api.start('inHarness');
  const approval = await nextApproval(id);

  const { directory } = machine.repository('inHarness');
  const opencode = await stack.opencode();
  const [ask] = (await opencode.permission.list({ directory })).data ?? [];
  await opencode.permission.reply({ directory, requestID: ask?.id ?? '', reply: 'once' });

  await api.reaches(id, 'done');
  expect((await decide(approval.id, 'approve')).body.error.message).toContain('withdrawn');
});

test('an ask dies with its turn and with its session, and its command never runs', async () => {
  const { machine, api } = stack;
  machine.teach(
    'dying',
    bySession(
      byPrompt([shell('touch first')], [shell('touch second')], []),
      byPrompt([shell('touch third')]),
    ),
  );
  const { id } = await api.start('dying');
  const subjectIs = (subject: string) =>
    api.until(subject, async () => (await approvalsOf(id))[0]?.subject === subject);

  await subjectIs('bash: touch first');
  await api.steer('pause', id);
  await api.logged(id, 'session.idle');
  await api.steer('resume', id);
  await subjectIs('bash: touch second');
  await api.steer('restart', id);
  await subjectIs('bash: touch third');
  await api.steer('kill', id);
  await api.logged(id, 'session.ended', 2);

  expect((await approvalsOf(id, 'all')).map(({ state }) => state)).toEqual([
    'withdrawn',
    'denied',
    'withdrawn',
  ]);
  expect(machine.repository('dying').git('status', '--porcelain')).toBe('');
});

test('an approval survives a crash of the agent, and is decided while Temporal is down', async () => {
  const { machine, api } = stack;
  machine.teach('outage', byPrompt([shell('touch approved'), REPORT_DONE]));
  const { id } = await api.start('outage');
  const approval = await nextApproval(id);

  const temporal = await stack.pidOf('temporal');
  process.kill(temporal, 'SIGSTOP');
  await stack.agent.stop('SIGKILL');
  await stack.startAgent();
  expect((await decide(approval.id, 'approve')).status).toBe(202);
  await api.until('the command to run', () => machine.repository('outage').has('approved'));

  process.kill(temporal, 'SIGCONT');
  await api.reaches(id, 'done');
  expect(await approvalsOf(id, 'all')).toHaveLength(1);
  expect(machine.calls('outage')).toHaveLength(3);
});
