import { rmSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { TestWorkflowEnvironment } from '@temporalio/testing';
import { testPort } from '../support/ports.js';
import { awaitFile, byPrompt, bySession, isHandoverPrompt, REPORT_DONE, shell } from '../support/model.js';
import { Stack } from '../support/stack.js';
import { startTemporalServer } from '../support/temporal-server.js';
import { gate } from '../support/until.js';

/** The requests of a handover, by the end of their keys. */
const REQUESTS = {
  interrupt: 'interrupt-after-tool',
  ask: 'session/1/handover',
  stop: 'session/1/stop',
  notes: 'session/1/notes',
  snapshot: 'session/1/snapshot',
  create: 'session/2',
  init: 'session/2/init',
};

/** Each run is held at another step: before the node has acted, after it has, or in a wait. */
const HOLDS = [
  ...Object.entries(REQUESTS).map(([name, step]) => ({ project: `after-${name}`, frame: 'result', step })),
  ...(['stop', 'init'] as const).map((name) => ({
    project: `before-${name}`,
    frame: 'request',
    step: REQUESTS[name],
  })),
  { project: 'tool', frame: null, step: null },
  { project: 'writing', frame: null, step: null },
  { project: 'verifying', frame: null, step: null },
];

let stack: Stack;
let separate: TestWorkflowEnvironment | undefined;

beforeAll(async () => {
  const settings = { auto_intervention: { handover: { timeout_sec: 600 } } };
  stack = await Stack.start({
    projects: Object.fromEntries(HOLDS.map(({ project }) => [project, settings])),
    proxied: true,
  });
});
afterAll(async () => {
  await stack.destroy();
  await separate?.teardown();
});

async function killTemporal() {
  process.kill(await stack.pidOf('temporal'), 'SIGKILL');
}

const DISASTERS = {
  async 'kill -9 of the supervisor'() {
    await stack.supervisor.stop('SIGKILL');
    await stack.startSupervisor();
  },
  'kill -9 of Temporal': killTemporal,
  async 'kill -9 of the agent'() {
    await stack.agent.stop('SIGKILL');
    await stack.startAgent();
  },
  async "the deletion of Temporal's database"() {
    await stack.supervisor.stop('SIGKILL');
    await killTemporal();
    rmSync(stack.machine.path('hal/supervisor/temporal/temporal.db'));
    await stack.startSupervisor();
  },
  async 'a move to a separately started Temporal'() {
    await stack.supervisor.stop();
    stack.ports.temporal = await testPort();
    await separate?.teardown();
    separate = await startTemporalServer(stack.ports.temporal, [
      'limit.historyCount.suggestContinueAsNew=20',
    ]);
    await stack.startSupervisor({ temporal: { address: separate.address } });
  },
};

async function startAndHold(
  { project, frame, step }: (typeof HOLDS)[number],
  writing: Promise<void>,
  lostKeys: Map<string, string>,
) {
  const { machine, api, proxy } = stack;
  const repository = machine.repository(project);
  rmSync(`${repository.directory}/.context`, { recursive: true, force: true });
  const earlierCalls = machine.calls(project).length;
  const calls = () => machine.calls(project).slice(earlierCalls);

  const oldSession = byPrompt(
    [
      shell('echo work >> work.txt'),
      project === 'tool' ? shell(`${awaitFile('.context/pass')}; touch .context/built`) : { hang: true },
    ],
    [],
    [shell('echo Halfway. >> .context/PROGRESS.md')],
  );
  machine.teach(
    project,
    bySession(
      async (call) => {
        if (project === 'writing' && isHandoverPrompt(call)) await writing;
        return oldSession(call);
      },
      byPrompt([REPORT_DONE]),
    ),
  );

  const wait = project === 'verifying' ? awaitFile('.context/pass') : 'true';
  const { id } = await api.start(project, { verify: `echo run >> .context/verifies; ${wait}` });
  if (frame) lostKeys.set(`${id}/${step}`, frame);
  await api.until(
    `${project} to be at work`,
    async () => calls().length === 2 && (await api.run(id)).sessionId,
  );
  await api.steer('inject', id, { message: 'Before.' }).then(() => api.logged(id, 'run.injected'));
  await api.steer('restart', id);

  await api.until(`${project} to be held`, () => {
    if (project === 'tool') return stack.handoverWaits(id, 'Let the running tool finish').then(() => true);
    if (frame) return proxy.lost.some(({ key }) => key === `${id}/${step}`);
    return project === 'writing' ? calls().some(isHandoverPrompt) : repository.has('.context/verifies');
  });
  return { id, project, calls, repository };
}

test.each(Object.entries(DISASTERS))(
  '%s at each step of a handover and in a verify loses and doubles nothing',
  async (_name, strike) => {
    const { machine, api, proxy } = stack;
    const writing = gate();
    const lostKeys = new Map<string, string>();
    proxy.lose(({ type, key }) => lostKeys.get(String(key)) === type);
    const runs = await Promise.all(HOLDS.map((hold) => startAndHold(hold, writing.opened, lostKeys)));

    await strike();
    proxy.mend();
    writing.open();
    for (const project of ['tool', 'verifying']) machine.repository(project).write({ '.context/pass': '' });

    const [withTool] = runs.splice(
      runs.findIndex(({ project }) => project === 'tool'),
      1,
    );
    expect((await api.reaches(withTool?.id ?? '', 'done')).sessionIds).toHaveLength(2);
    expect(withTool?.repository.has('.context/built')).toBe(true);

    for (const { id, project, calls, repository } of runs) {
      const { sessionIds, verified } = await api.reaches(id, 'done');
      await api.logged(id, 'session.ended', 2);
      const prompts = sessionIds.map(
        (sessionId) => calls().findLast((call) => call.sessionId === sessionId)?.userTexts,
      );
      const usage = await api.events({ run: id, type: 'session.usage' });
      const counts = tally(
        await api.eventTypes(
          id,
          /^(session\.(created|usage|busy|idle)|run\.(handover|done|resumed|snapshot|injected)|job|tool)/,
        ),
      );

      expect({
        project,
        verified,
        prompts,
        calls: calls().length,
        cutOffCalls: usage.filter(({ data }) => data.cutOff).length,
        counts,
        verifies: repository.read('.context/verifies'),
      }).toEqual({
        project,
        verified: true,
        prompts: [
          [expect.stringContaining('Do the work.'), 'Before.', expect.stringContaining('hand over')],
          [expect.stringMatching(/Do the work\.[^]*Before\.[^]*Halfway\./)],
        ],
        calls: 6,
        cutOffCalls: 0,
        counts: {
          'session.created': 2,
          'session.busy': 3,
          'session.idle': 3,
          'session.usage': 5,
          'run.snapshot': 2,
          'run.injected': 1,
          'tool.execute.after': 3,
          'run.handover': 1,
          'job.started': 1,
          'job.finished': 1,
          'run.done': 1,
        },
        verifies: 'run\n',
      });
    }
    expect(machine.processes(/opencode\S* serve/)).toHaveLength(1);
    expect(machine.processes(/start-dev/)).toHaveLength(separate ? 0 : 1);
    expect(await api.events({ type: 'node.events_missing' })).toEqual([]);
  },
);

test('on that Temporal the runs have passed through continue-as-new', async () => {
  const query = "WorkflowType = 'run' AND ExecutionStatus = 'ContinuedAsNew'";
  expect((await stack.withTemporal((client) => client.workflow.count(query))).count).toBeGreaterThanOrEqual(
    HOLDS.length - 1,
  );
});

test('a message whose delivery was never confirmed reaches the new session of a later workflow', async () => {
  const { machine, api, proxy } = stack;
  machine.teach(
    'tool',
    bySession(byPrompt([{ hang: true }], []), (call) =>
      byPrompt(call.userTexts.includes('Careful.') ? [REPORT_DONE] : [])(call),
    ),
  );
  const { id } = await api.start('tool');
  await api.until('the session', async () => (await api.run(id)).sessionId);

  proxy.lose(({ type, key }) => type === 'result' && String(key).includes('/message/'));
  await api.steer('inject', id, { message: 'Careful.' });
  await api.until('the result to be lost', () => proxy.lost.length > 0);
  await api.steer('restart', id);
  await DISASTERS['a move to a separately started Temporal']();
  proxy.mend();

  expect((await api.reaches(id, 'done')).sessionIds).toHaveLength(2);
});

function tally(names: string[]) {
  return Object.fromEntries(names.map((name) => [name, names.filter((other) => other === name).length]));
}
