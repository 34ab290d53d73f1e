import { execFileSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { identify } from '../../platform/processes.js';
import { awaitFile, byPrompt, bySession, REPORT_DONE, shell } from '../support/model.js';
import { Stack } from '../support/stack.js';

let stack: Stack;

beforeAll(async () => {
  stack = await Stack.start({
    projects: {
      cut: {},
      asleep: {},
      killed: {},
      away: {},
      checking: {},
      frozen: {},
      replaced: {},
      misconfigured: {},
      forgotten: {},
      full: {},
    },
    server: { heartbeat_interval_sec: 1, heartbeat_timeout_count: 3 },
    proxied: true,
  });
});
afterAll(() => stack.destroy());

const absences = {
  cut: { leave: () => stack.proxy.lose(() => true), comeBack: () => stack.proxy.mend(), unseenCalls: 5 },
  // The next model call waits for an agent that does not answer.
  asleep: {
    leave: () => stack.agent.signal('SIGSTOP'),
    comeBack: () => stack.agent.signal('SIGCONT'),
    unseenCalls: 1,
  },
};

test.each(Object.entries(absences))(
  'a node that is %s goes offline, and on its return the log has what happened, once and in order',
  async (project, { leave, comeBack, unseenCalls }) => {
    const { machine, api } = stack;
    const commands = [
      `touch .context/in; ${awaitFile('.context/go')}; touch .context/went`,
      'echo one',
      'echo two',
    ];
    machine.teach(project, byPrompt([...commands.map(shell), REPORT_DONE]));
    const { id } = await api.start(project, { verify: 'true' });
    // The agent clears each tool call, so one that sleeps any earlier keeps the command from starting.
    await api.until(
      'the first command',
      async () => machine.repository(project).has('.context/in') && (await api.run(id)).sessionId,
    );

    leave();
    await api.reaches(id, 'working', 'node_offline');
    expect(await api.nodes()).toMatchObject([{ status: 'offline' }]);
    expect((await api.status(project)).sessions).toMatchObject([{ status: 'unreachable' }]);

    machine.repository(project).write({ '.context/go': '' });
    await api.until(
      'the work to go on unseen',
      () => machine.repository(project).has('.context/went') && machine.calls(project).length === unseenCalls,
    );
    comeBack();

    await api.reaches(id, 'done');
    const tools = await api.events({ run: id, type: 'tool.execute.after' });
    expect(tools.map(({ data }) => data.title)).toEqual([...commands, expect.stringContaining('done')]);
    expect(await api.eventTypes(id, /session.(usage|idle)/)).toEqual([
      ...Array(5).fill('session.usage'),
      'session.idle',
    ]);
    expect(machine.calls(project)).toHaveLength(5);
    expect(await api.events({ type: 'node.events_missing' })).toEqual([]);
  },
);

/** Starts a run whose session has a command running, and another that it has set loose. */
async function startWithProcesses(project: string) {
  const { machine, api } = stack;
  const loose = "setsid nohup sh -c 'echo $$ > .context/loose; exec sleep 600' >/dev/null 2>&1 &";
  machine.teach(project, byPrompt([shell(loose), shell('echo $$ > .context/running; exec sleep 600')]));

  const { id } = await api.start(project);
  const pidIn = (file: string) =>
    api.until(file, () => machine.repository(project).pidIn(`.context/${file}`));
  const pids = [await pidIn('loose'), await pidIn('running')];
  return { id, alive: () => pids.filter((pid) => identify(pid)) };
}

test("kill ends the session's processes while Temporal is down, and the run stays killed when it returns", async () => {
  const { machine, api } = stack;
  const { id, alive } = await startWithProcesses('killed');
  const temporal = await stack.pidOf('temporal');
  process.kill(temporal, 'SIGSTOP');

  const { status, stdout } = await stack.halctl('kill', 'killed', '--json').finished();
  expect([status, JSON.parse(stdout).state]).toEqual([0, 'killed']);
  await api.logged(id, 'session.ended');
  expect(alive()).toEqual([]);
  await api.until('an alert', async () => (await api.status()).alerts[0]?.message.includes('Temporal'));

  process.kill(temporal, 'SIGKILL');
  await api.until('the alert to clear', async () => (await api.status()).alerts.length === 0);
  await api.until(
    'the workflow to end',
    async () => (await stack.describeWorkflow(id)).status.name === 'COMPLETED',
  );
  expect(await api.run(id)).toMatchObject({ state: 'killed' });
  expect(machine.calls('killed')).toHaveLength(2);
  expect((await api.call('POST', `/sessions/${id}/resume`)).body.error.code).toBe('run_finished');
});

test('a node that is away gets a kill when it returns, and a run that was queued for it then starts', async () => {
  const { machine, api } = stack;
  const { id, alive } = await startWithProcesses('away');
  stack.proxy.lose(() => true);
  await api.reaches(id, 'working', 'node_offline');

  await api.steer('kill', id);
  machine.teach('away', byPrompt([REPORT_DONE]));
  const next = await api.start('away');
  expect(next).toMatchObject({ state: 'queued', reason: 'no_node' });
  expect(alive()).toHaveLength(2);

  stack.proxy.mend();
  await api.reaches(next.id, 'done');
  expect(alive()).toEqual([]);
});

test("kill ends a run's verify job", async () => {
  const { machine, api } = stack;
  machine.teach('checking', byPrompt([REPORT_DONE]));
  const { id } = await api.start('checking', { verify: 'sleep 600 & echo $! > .context/pid; wait' });
  const pid = await api.until('the job', () => machine.repository('checking').pidIn('.context/pid'));

  await api.steer('kill', id);
  expect((await api.logged(id, 'job.finished')).data.outcome).toBe('cancelled');
  expect(identify(pid)).toBeUndefined();
});

test("kill ends the session's processes while opencode hangs", async () => {
  const { id, alive } = await startWithProcesses('frozen');
  const opencode = await stack.pidOf('opencode');
  process.kill(opencode, 'SIGSTOP');

  await stack.api.steer('kill', id);
  await stack.api.until('the processes to end', () => alive().length === 0);
  expect(identify(opencode)).toBeDefined();
  await stack.api.logged(id, 'session.ended');
  expect(identify(opencode)).toBeUndefined();
});

test('an opencode that is frozen is replaced, and the run finishes', async () => {
  const { machine, api } = stack;
  machine.teach('replaced', byPrompt([shell('echo $$ > .context/pid; exec sleep 600')], [REPORT_DONE]));
  const { id } = await api.start('replaced');
  const pid = await api.until(
    'the command',
    async () =>
      (await api.run(id)).sessionId !== null && machine.repository('replaced').pidIn('.context/pid'),
  );
  process.kill(await stack.pidOf('opencode'), 'SIGSTOP');

  await api.reaches(id, 'done');
  await api.until('the command to end', () => !identify(pid));
  expect(await api.events({ run: id, type: 'run.resumed' })).toMatchObject([
    { data: { cause: 'harness_crash' } },
  ]);
  expect(machine.calls('replaced')).toHaveLength(3);
});

test('a session that a broken opencode.json hides waits for a person, whose repair then counts', async () => {
  const { machine, api } = stack;
  const repository = machine.repository('misconfigured');
  machine.teach(
    'misconfigured',
    byPrompt([shell('echo "{ broken" > opencode.json; sleep 600')], [REPORT_DONE]),
  );
  const { id } = await api.start('misconfigured');
  await api.until('the broken config', () => repository.has('opencode.json'));

  await stack.agent.stop();
  await stack.startAgent();
  expect((await api.reaches(id, 'waiting', 'harness')).detail).toContain('opencode.json');

  repository.commit({ 'opencode.json': '{}' });
  await api.steer('resume', id);
  await api.reaches(id, 'done');

  repository.commit({
    'opencode.json': '{ "provider": { "scripted": { "models": { "added": { "tool_call": true } } } } }',
  });
  machine.teach('misconfigured', byPrompt([REPORT_DONE]));
  await api.reaches((await api.start('misconfigured', { model: 'scripted/added' })).id, 'done');
});

test("a node's full disk at the end of verify is an alert, and verify runs once", async () => {
  const { machine, api } = stack;
  const repository = machine.repository('full');
  const limitFiles = (pid: number, bytes: string) =>
    execFileSync('prlimit', [`--pid=${pid}`, `--fsize=${bytes}:`]);
  const hasAlert = async () => (await api.status()).alerts.some(({ cause }) => cause.endsWith('/disk'));
  machine.teach('full', byPrompt([shell('echo work > work.txt'), REPORT_DONE]));
  const verify = `echo run >> .context/verifies; echo $PPID > .context/pid; ${awaitFile('.context/go')}`;
  const { id } = await api.start('full', { verify });
  const wrapper = await api.until('the job', () => repository.pidIn('.context/pid'));

  for (const pid of [wrapper, stack.agent.pid]) limitFiles(pid, '0');
  repository.write({ '.context/go': '' });
  expect((await api.logged(id, 'job.finished')).data.exitCode).toBe(0);
  await api.until('the alert', hasAlert);

  limitFiles(stack.agent.pid, 'unlimited');
  await api.reaches(id, 'done');
  await api.until('the alert to clear', async () => !(await hasAlert()));
  expect(repository.read('.context/verifies')).toBe('run\n');
});

test('an agent whose records are all empty says so, and its run goes on in a new session', async () => {
  const { machine, api } = stack;
  const repository = machine.repository('forgotten');
  const first = byPrompt([shell(`echo work > work.txt; ${awaitFile('never')}`)]);
  machine.teach('forgotten', bySession(first, byPrompt([REPORT_DONE])));
  const { id } = await api.start('forgotten');
  await api.until('the tool', async () => repository.has('work.txt') && (await api.run(id)).sessionId);

  await stack.agent.stop('SIGKILL');
  const records = ['jobs', 'sessions', 'runs', 'journal', 'harnesses/opencode'].flatMap((folder) =>
    readdirSync(machine.path(`hal/agent/${folder}`))
      .filter((name) => /^([\da-f]+|process)\.json$/.test(name))
      .map((name) => `${folder}/${name}`),
  );
  for (const record of [...records, 'node.json']) writeFileSync(machine.path(`hal/agent/${record}`), '');
  await stack.startAgent();

  expect((await api.reaches(id, 'done')).sessionIds).toHaveLength(2);
  expect(repository.git('show', 'HEAD:work.txt')).toContain('work');
  expect(machine.processes(/until \[ -e 'never'/)).toEqual([]);
  expect(JSON.stringify((await api.status()).alerts)).toContain('set aside damaged records');
});
