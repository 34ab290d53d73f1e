import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { identify } from '../../platform/processes.js';
import { awaitFile, byPrompt, REPORT_DONE, shell } from '../support/model.js';
import { Stack, TOKEN } from '../support/stack.js';

let stack: Stack;

beforeAll(async () => {
  const names = ['paused', 'aborted', 'halted', 'later', 'checking', 'cancelled'];
  stack = await Stack.start({ projects: Object.fromEntries(names.map((name) => [name, {}])), proxied: true });
});
afterAll(() => stack.destroy());

/** Starts a run whose first turn is in a long command, and whose second is done. */
async function startAtWork(project: string) {
  const { machine, api } = stack;
  const repository = machine.repository(project);
  repository.write({ '.context/pid': '' });
  machine.teach(project, byPrompt([shell('echo $$ > .context/pid; exec sleep 600')], [REPORT_DONE]));

  const { id } = await api.start(project);
  const pid = await api.until(
    'the command',
    async () => (await api.run(id)).sessionId !== null && repository.pidIn('.context/pid'),
  );
  return { id, pid, ended: () => api.until('the command to end', () => !identify(pid)) };
}

test('pause interrupts the turn and holds the run, until resume', async () => {
  const { machine, api } = stack;
  const { id, ended } = await startAtWork('paused');

  expect(JSON.parse((await stack.halctl('pause', 'paused', '--json').finished()).stdout)).toMatchObject({
    state: 'paused',
    reason: 'requested',
  });
  await ended();
  await api.logged(id, 'session.idle');
  await stack.workflowShows(id, /Paused by admin/);
  expect(machine.calls('paused')).toHaveLength(1);

  await api.steer('resume', id);
  await api.reaches(id, 'done');
  expect(machine.calls('paused')).toHaveLength(3);
});

test('a verify runs on through pause and resume', async () => {
  const { machine, api } = stack;
  machine.teach('checking', byPrompt([REPORT_DONE]));
  const { id } = await api.start('checking', { verify: awaitFile('.context/pass') });
  await api.logged(id, 'job.started');

  await api.steer('pause', id);
  await api.steer('resume', id);
  machine.repository('checking').write({ '.context/pass': '' });
  await api.reaches(id, 'done');
  expect(await api.eventTypes(id, /job.started|session.busy/)).toEqual(['session.busy', 'job.started']);
});

test('a turn that a person aborts in the harness is not resumed', async () => {
  const { machine, api } = stack;
  const { id } = await startAtWork('aborted');

  await (await stack.opencode()).session.abort({ sessionID: (await api.run(id)).sessionId ?? '' });
  await api.reaches(id, 'paused', 'interrupted');
  await stack.workflowShows(id, /A person stopped the turn/);
  expect(machine.calls('aborted')).toHaveLength(1);
  await api.steer('kill', id);
});

test('a halt survives a restart, reaches a node that was away, and holds new runs, until release', async () => {
  const { machine, api, proxy } = stack;
  const { id, pid, ended } = await startAtWork('halted');
  machine.teach('later', byPrompt([REPORT_DONE]));

  proxy.lose(() => true);
  expect((await stack.halctl('halt').finished()).stdout).toContain('halted, with 1 live run');
  await stack.supervisor.stop('SIGKILL');
  await stack.startSupervisor();
  expect(identify(pid)).toBeDefined();
  proxy.mend();
  await ended();

  const later = await api.start('later');
  expect(later).toMatchObject({ state: 'queued', reason: 'halted' });
  expect(await api.steer('inject', id, { message: 'Go on.' })).toMatchObject({
    state: 'paused',
    reason: 'halted',
  });
  for (const run of [id, later.id]) await stack.workflowShows(run, /The fleet is halted/);
  expect([machine.calls('halted').length, machine.calls('later').length]).toEqual([1, 0]);
  expect((await api.status()).alerts).toMatchObject([{ cause: 'halt' }]);

  await stack.halctl('release').finished();
  await Promise.all([api.reaches(id, 'done'), api.reaches(later.id, 'done')]);
  expect(machine.calls('halted')).toHaveLength(3);
});

test.each(['cancel', 'terminate'] as const)('to %s its workflow in Temporal kills a run', async (verb) => {
  const earlierCalls = stack.machine.calls('cancelled').length;
  const { id, ended } = await startAtWork('cancelled');
  const { workflowId } = await stack.api.run(id);
  await stack.withTemporal<unknown>((client) => client.workflow.getHandle(workflowId)[verb]());

  expect((await stack.api.reaches(id, 'killed')).detail).toContain('in Temporal');
  await ended();
  expect(stack.machine.calls('cancelled')).toHaveLength(earlierCalls + 1);
});

test('a node whose harness cannot start is degraded, and says why', async () => {
  const { machine, api } = stack;
  const config = {
    supervisor_url: api.url,
    auth_token: TOKEN,
    name: 'broken',
    data_dir: 'broken',
    opencode_bin: 'false',
  };
  machine.launch('hal-agent', ['--config', machine.writeJson('broken.json', config)]);

  const node = await api.until('it to be degraded', async () =>
    (await api.nodes()).find(({ status }) => status === 'degraded'),
  );
  expect(node).toMatchObject({ name: 'broken', detail: expect.stringContaining('opencode cannot start') });
});
