import { execFileSync } from 'node:child_process';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Api } from '../support/api.js';
import { byPrompt, COMMIT, shell } from '../support/model.js';
import { Stack } from '../support/stack.js';
import { byRole, leading, TELL_DONE, verdict } from '../support/team.js';
import { emptyMachineRoot, Release } from './release.js';

const FINISHING = byRole({
  none: byPrompt([shell(`date > "$$.txt"; ${COMMIT}`), TELL_DONE]),
  coordinator: leading(),
  researcher: () => ({ text: 'It is short.' }),
  validator: byPrompt([verdict('pass', 'Fine.')]),
});

async function expectAnswers({ api }: Stack, { viewerToken, answers }) {
  const viewer = new Api(api.url, viewerToken);
  for (const [path, answer] of Object.entries(answers))
    expect({ path, ...(await viewer.call('GET', path)) }).toMatchObject({ path, status: 200, body: answer });
}

test.each(Release.all())('the backup of $name restores', async (release) => {
  const recorded = release.json('machine.json');
  const stack = await Stack.prepare(recorded.options);
  try {
    expect(await stack.halctl('restore', release.path('backup.db.gz')).finished()).toMatchObject({
      status: 0,
    });
    await stack.startSupervisor();
    await expectAnswers(stack, recorded);
  } finally {
    await stack.destroy();
  }
});

describe.each(Release.all())('the data folders of $name', (release) => {
  const { options, viewerToken, answers, liveRuns, spooled } = release.json('machine.json');
  let stack: Stack;

  beforeAll(async () => {
    const root = emptyMachineRoot();
    // With today's file times, as an agent deletes old records unread.
    execFileSync('tar', ['-xmzf', release.path('machine.tar.gz'), '--no-same-owner', '-C', root]);
    stack = await Stack.prepare({ ...options, root });
    for (const project of Object.keys(options.projects)) {
      stack.machine.repository(project, null);
      stack.machine.teach(project, FINISHING);
    }
    await stack.startSupervisor();
  });
  afterAll(() => stack.destroy());

  test('the supervisor answers as it did, to a token of that time', async () => {
    await expectAnswers(stack, { viewerToken, answers });
  });

  test('the agent is the same node, and delivers what it had spooled', async () => {
    stack.machine.write('go', '');
    await stack.startAgent();
    expect(await stack.api.nodes()).toMatchObject(answers['/nodes'].items);

    await stack.api.reaches(spooled.runId, 'done');
    const tools = await stack.api.events({ run: spooled.runId, type: 'tool.execute.after' });
    expect(tools.filter(({ data }) => String(data.title).includes(spooled.title))).toHaveLength(1);
    expect(stack.machine.calls(spooled.project)).toEqual([]);
  });

  test('every live run gets done, in the next generation of its workflow and with the sessions that it had', async () => {
    const { api } = stack;
    for (const { id, kind } of await api.approvals())
      if (kind === 'provision' || kind === 'budget') await api.call('POST', `/approvals/${id}/approve`);
    for (const { id, reason } of liveRuns)
      if (['blocked', 'requested', 'gate'].includes(reason)) await api.steer('resume', id, { confirm: true });

    for (const { id, workflowId, sessionIds } of liveRuns)
      expect(await api.reaches(id, 'done')).toMatchObject({
        workflowId: `${workflowId}-generation-2`,
        sessionIds: expect.arrayContaining(sessionIds),
      });
    await api.until('the plan', async () =>
      (await api.call('GET', '/plans')).body.items.every(({ state }) => state === 'done'),
    );
    expect((await api.status()).alerts).toEqual([]);
  });

  test('none of its workflows is left running', async () => {
    const query = "ExecutionStatus = 'Running' AND TaskQueue = 'hal'";
    const isEmpty = () =>
      stack.withTemporal(async (client) => (await client.workflow.count(query)).count === 0);
    expect(await stack.api.until('the last workflow to end', isEmpty)).toBe(true);
  });
});
