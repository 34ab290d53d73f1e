// One suite for every harness. Where they differ, a flag has to say so.

import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { packageFile } from '../../platform/paths.js';
import { findProcessesByEnv } from '../../platform/processes.js';
import { HarnessCapabilities } from '../../protocol/harnesses.js';
import { awaitFile, byCall, byPrompt, bySession } from '../support/model.js';
import { QUICK, Stack } from '../support/stack.js';
import { firstEnv, harnessesOn, type Subject, SUBJECTS } from './subjects.js';

const subjects: Subject[] = Object.values(SUBJECTS);
const SCENES = ['work', 'ask', 'interrupt', 'handover', 'role', 'budget', 'compact'];
const QUESTIONS = [
  {
    question: 'Which?',
    header: 'Choice',
    multiSelect: false,
    options: ['A', 'B'].map((label) => ({ label, description: label })),
  },
];

let stack: Stack;

beforeAll(async () => {
  const projects = subjects.flatMap(({ name }) =>
    SCENES.map((scene) => [`${name}-${scene}`, { harness: name }]),
  );
  const auto_intervention = { ...QUICK, resume_on_idle: { enabled: false } };
  stack = await Stack.prepare({
    projects: Object.fromEntries([...projects, ['travel', {}], ['overflow', {}]]),
    config: { auto_intervention },
  });
  const { machine, api } = stack;
  Object.assign(machine.env, firstEnv(machine, 'home'));
  await Promise.all([
    stack.startSupervisor(),
    stack.startAgent({ agent: { harnesses: harnessesOn(machine) } }),
  ]);
  await api.until('every harness', async () =>
    (await api.nodes())[0]?.harnesses.every(({ version }) => version),
  );
});
afterAll(() => stack.destroy());

async function capabilitiesOf(name: string) {
  const [node] = await stack.api.nodes();
  return HarnessCapabilities.parse(node?.harnesses.find((offer) => offer.name === name)?.capabilities);
}

test("the node tells each harness's version, and the manual's table agrees with its flags", async () => {
  const [node] = await stack.api.nodes();
  expect(node).toMatchObject({
    status: 'online',
    harnesses: [/^1\./, /^2\./, /^1\./, /^0\./].map((version) => ({
      version: expect.stringMatching(version),
    })),
  });

  const rows = readFileSync(packageFile('docs/harnesses.md'), 'utf8')
    .split('\n')
    .filter((line) => /^\| (Flag|`\w+`) \|.*\| (yes|no|Any other ACP agent) \|$/.test(line))
    .map((line) => line.split('|').map((cell) => cell.replaceAll('`', '').trim()));
  const [titles = [], ...flags] = rows;
  for (const { name, title } of subjects) {
    const documented = flags.map((cells) => [cells[1], cells[titles.indexOf(title)] === 'yes']);
    expect({ title, ...Object.fromEntries(documented) }).toEqual({ title, ...(await capabilitiesOf(name)) });
  }
});

describe.each(subjects)('$title', (subject) => {
  const { name, shell, tool } = subject;
  const done = tool('hal_report', { status: 'done', summary: 'All is done.' });
  const ran = (file: string) => shell(`echo ran >> ${file}`);

  test("a turn runs tools and Hal's tools, and its usage is counted", async () => {
    const { machine, api } = stack;
    const project = `${name}-work`;
    const job = tool('hal_job', { command: `${awaitFile('.context/go')}; echo built | tee built.txt` });
    const slip = tool('hal_report', { status: 'finished', summary: 'x' });
    machine.teach(
      project,
      byPrompt(
        [
          shell('echo "[$OPENCODE_PASSWORD$OPENCODE_SERVER_PASSWORD]"'),
          shell('exit 3'),
          tool('hal_remember', { text: 'The parser is slow.' }),
          job,
        ],
        [slip, done],
      ),
    );

    const { id, harness } = await api.start(project, { verify: 'test -e built.txt' });
    await api.logged(id, 'session.idle');
    machine.repository(project).write({ '.context/go': '' });
    expect(await api.reaches(id, 'done')).toMatchObject({ verified: true, summary: 'All is done.' });

    const calls = machine.calls(project);
    expect([harness, calls.length]).toEqual([name, 8]);
    expect(calls[1]?.lastToolResult).toContain('[]');
    expect(calls[5]?.lastUserText).toContain('built');
    expect(calls[6]?.lastToolResult).toMatch(/arguments[^]*status.*in_progress/);
    const tools = (await api.events({ run: id, type: 'tool.execute.after' })).map(({ data }) => data);
    expect(tools.map(({ ok }) => ok)).toEqual([true, false, true, true, false, true]);
    expect(tools.slice(2).map((call) => call.tool)).toEqual([
      'hal_remember',
      'hal_job',
      'hal_report',
      'hal_report',
    ]);
    expect((await api.call('GET', `/memory?project=${project}&q=parser`)).body.items).toHaveLength(1);

    // Claude also counts the calls that it makes for a title.
    const paidCalls = ((await api.run(id)).costUsd ?? 0) / subject.callUsd;
    expect(subject === SUBJECTS.claude ? [8, 9, 10] : [8]).toContain(Number(paidCalls.toFixed(3)));
    const [session] = (await api.status(id)).sessions;
    expect(session?.contextTokens).toBeGreaterThanOrEqual(1000);
    expect(session?.contextTokens).toBeLessThanOrEqual(1100);
    expect((await stack.halctl('transcript', id).finished()).stdout).toMatch(
      /Do the work\.[^]*exit 3[^]*Stopping here\./,
    );
  });

  test('its asks become approvals, and the model hears each decision', async () => {
    const { machine, api } = stack;
    const project = `${name}-ask`;
    const question = subject.hasQuestions ? [tool('question', { questions: QUESTIONS })] : [];
    machine.teach(project, byCall(shell('touch asked-1'), shell('touch asked-2'), ...question, done));

    const { id } = await api.start(project);
    await api.call('POST', `/approvals/${(await api.asked('bash: touch asked-1')).id}/approve`, {});
    await api.call('POST', `/approvals/${(await api.asked('bash: touch asked-2')).id}/deny`, {
      reason: 'Not that file.',
    });
    if (subject.hasQuestions) {
      const approval = await api.asked('Which?');
      await api.call('POST', `/approvals/${approval.id}/answer`, { text: 'Neither of them' });
    }
    await api.reaches(id, 'done');

    expect(['asked-1', 'asked-2'].map((file) => machine.repository(project).has(file))).toEqual([
      true,
      false,
    ]);
    const answered = (await api.approvals('answered')).filter(({ runId }) => runId === id);
    expect(answered.flatMap(({ options }) => options)).toEqual(subject.hasQuestions ? ['A', 'B'] : []);
    const heard = JSON.stringify(machine.calls(project));
    expect(heard.includes('Neither of them')).toBe(subject.hasQuestions);
    // ACP gives a refusal no words, so they follow only where it ends the turn.
    expect(heard).toMatch(subject === SUBJECTS.claude ? /refused|doesn't want/ : /Not that file/);
  });

  test('a pause ends the turn with its command, and after a crash the same conversation goes on', async () => {
    const { machine, api } = stack;
    const project = `${name}-interrupt`;
    const [first, second] = [/^tail -f .*first/, /^tail -f .*second/];
    machine.repository(project).commit({ first: '', second: '' });
    machine.teach(project, byCall(shell('tail -f ./first'), shell('tail -f ./second'), done));

    const { id } = await api.start(project);
    await api.until('the first command', () => machine.processes(first).length > 0);
    await api.steer('pause', id);
    expect((await api.logged(id, 'session.idle')).data).toMatchObject({ turn: { interruptedBy: 'hal' } });
    await api.until('the command to end', () => machine.processes(first).length === 0);

    await api.steer('resume', id);
    await api.until('the second command', () => machine.processes(second).length > 0);
    const { sessionId } = await api.run(id);
    const own = new Set(findProcessesByEnv('HAL_SESSION', [sessionId ?? '']).map(({ pid }) => pid));
    const harness = machine
      .processes(subject.program)
      .filter(({ pid }) => own.has(pid) || !sessionId?.startsWith('acp_'));
    expect(harness).toHaveLength(1);
    for (const { pid } of harness) process.kill(pid, 'SIGKILL');

    expect(await api.reaches(id, 'done')).toMatchObject({ sessionIds: [sessionId] });
    expect(await api.events({ run: id, type: 'session.error' })).toMatchObject([
      { data: { cause: 'harness_crash' } },
    ]);
    expect(machine.calls(project).at(-1)?.userTexts[0]).toContain('You are working on the project');
    expect(machine.processes(second)).toEqual([]);
  });

  test('a message is delivered once, and a handover goes on with another model', async () => {
    const { machine, api } = stack;
    const project = `${name}-handover`;
    const [model, modelAtProvider] = subject.otherModel;
    machine.teach(
      project,
      bySession(byCall(shell(`touch began; ${awaitFile('go')}`), ran('after')), byCall(done)),
    );

    const { id } = await api.start(project);
    await api.until('the command', () => machine.repository(project).has('began'));
    await api.steer('inject', id, { message: 'Use tabs.' });
    await api.logged(id, 'run.injected');
    machine.repository(project).write({ go: '' });
    await api.until('the message', () =>
      machine.calls(project).some(({ lastUserText }) => lastUserText.includes('Use tabs.')),
    );

    const refusal = await api.call('POST', `/sessions/${id}/restart`, { model: 'no/such' });
    expect(refusal.body.error.code).toBe('unknown_model');
    await api.steer('restart', id, { model });
    expect(await api.reaches(id, 'done')).toMatchObject({ model, sessionIds: { length: 2 } });

    const calls = machine.calls(project);
    const handover = calls.find(({ lastUserText }) => lastUserText.includes('time to hand over'));
    expect(handover?.userTexts.filter((text) => text.includes('Use tabs.'))).toHaveLength(1);
    expect(calls.at(-1)).toMatchObject({
      model: expect.stringMatching(modelAtProvider),
      userTexts: [expect.stringMatching(/Do the work\.[^]*Use tabs\./)],
    });
  });

  test('a read-only role is enforced, or refused at the start', async () => {
    const { machine, api } = stack;
    const project = `${name}-role`;
    const repository = machine.repository(project);
    machine.teach(
      project,
      byCall(subject.write(`${repository.directory}/written`), ran('ran'), shell('cat README.md'), done),
    );

    const { status, body } = await api.call('POST', '/runs', { project, goal: 'Look.', role: 'validator' });
    const { guardsTools } = await capabilitiesOf(name);
    expect([status, body.error?.code]).toEqual(guardsTools ? [202, undefined] : [422, 'harness_unfit']);
    if (!guardsTools) return;

    await api.reaches(body.id, 'done');
    const calls = machine.calls(project);
    expect([repository.has('written'), repository.has('ran')]).toEqual([false, false]);
    expect(calls[0]?.systemText).toContain('You work in the role "validator"');
    expect(
      calls[0]?.toolNames.filter((offered) => /write$|job/i.test(offered) && !/todo/i.test(offered)),
    ).toEqual([]);
    expect(calls[2]?.lastToolResult).toContain('The role validator may not');
    expect(calls[3]?.lastToolResult).toContain(repository.read('README.md').trim());
  });

  test('a budget holds within a turn, or the start says that it holds only by an estimate', async () => {
    const { machine, api } = stack;
    const project = `${name}-budget`;
    const { budgetWithinTurn } = await capabilitiesOf(name);
    machine.teach(project, byCall(budgetWithinTurn ? ran('a') : shell('sleep 60'), ran('b')));

    const { stdout: output } = await stack
      .halctl('start', project, 'Spend.', '--budget-usd', '0.001')
      .finished();
    expect(output.includes('budgets hold within a turn only by an estimate')).toBe(!budgetWithinTurn);
    const [{ id } = { id: '' }] = (await api.status(project)).runs;
    await api.reaches(id, 'waiting', 'budget');
    await api.logged(id, 'session.idle');
    expect(machine.calls(project)).toHaveLength(1);
    await api.steer('kill', id);
    await api.logged(id, 'session.ended');
  });

  test('a compaction is counted and leaves the anchors, unless a flag says otherwise', async () => {
    const { machine, api } = stack;
    const project = `${name}-compact`;
    const { keepsAnchors } = await capabilitiesOf(name);
    const { model, input } = subject.fullContext;
    machine.teach(project, byCall(ran('a'), ran('b'), { ...shell('true'), usage: { input } }, done));

    const { id } = await api.start(project, { goal: 'Keep the zebra.', model });
    await api.reaches(id, 'done');
    expect(await api.eventTypes(id, /compacted/)).toHaveLength(keepsAnchors ? 1 : 0);
    expect(machine.calls(project).at(-1)?.systemText.includes('Keep the zebra.')).toBe(keepsAnchors);
  });
});

test("a job's result that waits behind a turn which overflows reaches the next session", async () => {
  const { machine, api } = stack;
  const { shell, tool } = SUBJECTS.claude;
  const overflow = {
    status: 400,
    body: { error: { message: 'prompt is too long: 9000000 tokens > 1000000 maximum' } },
  };
  const steps = [tool('hal_job', { command: 'echo built-$((6 * 7))' }), shell(awaitFile('go'))];
  const done = tool('hal_report', { status: 'done', summary: 'Built.' });
  machine.teach(
    'overflow',
    bySession(() => steps.shift() ?? overflow, byCall(done)),
  );

  const { id } = await api.start('overflow', { harness: 'claude' });
  await api.until('the result to be queued', () =>
    machine.logs().includes(`"key":"${id}/session/1/message/`),
  );
  machine.repository('overflow').write({ go: '' });
  await api.reaches(id, 'done');
  expect(machine.calls('overflow').at(-1)?.userTexts).toEqual([expect.stringContaining('built-42')]);
});

test('a live run is handed from each harness to the next, and leaves no process behind', async () => {
  const { machine, api } = stack;
  const [last] = subjects.slice(-1);
  const waiting = subjects.slice(0, -1).map(() => byCall());
  machine.teach(
    'travel',
    bySession(
      ...waiting,
      byCall(last?.tool('hal_report', { status: 'done', summary: 'Arrived.' }) ?? { text: '' }),
    ),
  );

  const { id } = await api.start('travel', { model: 'scripted/tiny' });
  for (const [index, { name }] of subjects.slice(1).entries()) {
    await api.logged(id, 'session.idle', 2 * index + 1);
    await api.reaches(id, 'working');
    await api.steer('restart', id, { harness: name });
  }

  expect(await api.reaches(id, 'done')).toMatchObject({
    harness: 'claude',
    model: null,
    summary: 'Arrived.',
    sessionIds: { length: 4 },
  });
  await api.until(
    'their processes to end',
    () => machine.processes(/opencode acp|claude|bridge/).length === 0,
  );
});
