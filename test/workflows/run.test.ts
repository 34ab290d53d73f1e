import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { type WorkflowHandle, WorkflowNotFoundError } from '@temporalio/client';
import { ApplicationFailure } from '@temporalio/common';
import type { TestWorkflowEnvironment } from '@temporalio/testing';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { packageFile } from '../../platform/paths.js';
import { startTemporalServer } from '../support/temporal-server.js';
import { until } from '../support/until.js';
import { sessionOf, turnOf } from '../support/views.js';
import { type Scenario, World } from './world.js';

const workflowBundle = { codePath: packageFile('dist/workflow-bundle.js') };
const failure = { status: 'failed', check: 'verify', summary: 'no' } as const;

let temporal: TestWorkflowEnvironment;

beforeAll(async () => {
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  // So short that five prompts pass through continue-as-new, even if no timer is needed between them.
  temporal = await startTemporalServer(undefined, ['limit.historyCount.suggestContinueAsNew=30']);
});
afterAll(() => temporal.teardown());

/** With no workflow cache, every step replays the history, and so proves the code deterministic. */
async function play(
  scenario: Scenario,
  script: (world: World, handle: WorkflowHandle) => Promise<void>,
  prepare?: (world: World) => void,
) {
  const id = randomUUID();
  const handle = temporal.client.workflow.getHandle(id);
  const world = new World(scenario, (workflowId, version) =>
    temporal.client.workflow
      .getHandle(workflowId)
      .signal('nodeChanged', { version })
      .catch((error) => {
        // A child that has ended leaves the reading to its parent.
        if (!(error instanceof WorkflowNotFoundError)) throw error;
      }),
  );
  prepare?.(world);

  const { nativeConnection: connection } = temporal;
  const worker = await Worker.create({
    connection,
    taskQueue: id,
    workflowBundle,
    activities: world.activities,
    maxCachedWorkflows: 0,
  });
  await worker.runUntil(async () => {
    await temporal.client.workflow.start('run', {
      taskQueue: id,
      workflowId: id,
      args: [{ key: id, generation: 1 }],
    });
    await script(world, handle);
  });
}

function held(world: World) {
  return until(
    'a hold',
    () => world.view.holds[0],
    () => world.acts.join(),
  );
}

test('an idle session and a crashed one are resumed, a failed check is fed back, and the run is done', async () => {
  const crashed = turnOf('in_progress', { error: { cause: 'harness_crash', message: '' } });
  await play(
    { turns: [turnOf(), crashed, crashed, turnOf('done')], verdicts: [failure] },
    async (world, handle) => {
      expect(await handle.result()).toMatchObject({ state: 'done' });
      expect(world.acts).toEqual([
        'start',
        'resume idle',
        'resume harness_crash',
        'resume harness_crash',
        'feedback',
      ]);
    },
  );
});

test('the counters pass through continue-as-new, and a message from a person resets them', async () => {
  const turns = Array.from({ length: 20 }, (_, index) => turnOf('in_progress', { tree: `tree ${index}` }));
  await play({ turns, config: { max_prompts: 5 } }, async (world, handle) => {
    await held(world);
    expect(world.acts).toEqual(['start', ...Array(4).fill('resume idle'), 'hold prompt_limit']);
    expect(
      (await handle.fetchHistory()).events?.[0]?.workflowExecutionStartedEventAttributes
        ?.continuedExecutionRunId,
    ).toBeTruthy();

    await world.change({ holds: [], operatorActions: 1, message: { id: 1, by: 'ada' } });
    await held(world);
    expect(world.acts.slice(6)).toEqual(['message', ...Array(5).fill('resume idle'), 'hold prompt_limit']);
  });
});

test('the ladder ends with one handover and then a person, across continue-as-new', async () => {
  await play({ turns: [turnOf()] }, async (world) => {
    await held(world);
    expect(world.acts).toEqual([
      'start',
      ...Array(3).fill('resume idle'),
      'ask for notes',
      'stop',
      'start',
      'hold no_progress',
    ]);
  });
});

test('a handover is called off if the turn that it waits for finishes the work', async () => {
  await play({ turns: [null] }, async (world, handle) => {
    await until('the session', () => world.view.session);
    await world.change({ session: sessionOf(null, { compactions: 2 }) });
    await until('the interrupt', () => world.acts.includes('interrupt'));
    await world.change({ session: sessionOf(turnOf('done'), { compactions: 2 }) });

    expect(await handle.result()).toMatchObject({ state: 'done' });
    expect(world.acts).toEqual(['start', 'interrupt']);
  });
});

test.each([
  ['a silent session gets one timeout', 0, 1],
  ['a session gets more time for as long as it shows activity', 3, 4],
  ['a session that never rests gets ten timeouts in all', Infinity, 9],
])('to write its notes, %s', async (_name, signsOfLife, expectedLooks) => {
  const config = { handover: { timeout_sec: 0.05 } };
  let looks = 0;
  await play(
    { turns: [turnOf('task_done', { tree: 'changed' }), null, turnOf('done')], config },
    async (world, handle) => {
      expect(await handle.result()).toMatchObject({ state: 'done' });
      expect(world.acts).toEqual(['start', 'ask for notes', 'stop', 'start']);
      expect(looks).toBe(expectedLooks);
    },
    (world) => (world.busy = () => ({ quietMs: looks++ < signsOfLife ? 0 : 50, toolRunning: false })),
  );
});

test('a signal reaches an open recover, which then resumes nothing', async () => {
  await play(
    { turns: [turnOf(), turnOf('done')], config: { resume_on_idle: { idle_threshold_minutes: 60 } } },
    async (world, handle) => {
      await until('the child', async () => (await handle.describe()).raw.pendingChildren?.length);
      await world.change({ operatorActions: 1, message: { id: 1, by: 'ada' } });

      expect(await handle.result()).toMatchObject({ state: 'done' });
      expect(world.acts).toEqual(['start', 'message']);
    },
  );
});

test('a recover that a brake overtakes ends as it does otherwise, and is no failure', async () => {
  await play(
    { turns: [turnOf(), null] },
    async (world, handle) => {
      const first = temporal.client.workflow.getHandle(`${handle.workflowId}-recover-1`);
      await until('the refusal', () => world.refusals > 0);
      expect(await first.result()).toMatchObject({ answer: 'recovered' });
      await world.change({ state: 'killed', over: true });
      expect(await handle.result()).toMatchObject({ state: 'killed' });
    },
    (world) => {
      world.activities.resumeSession = async () => {
        world.refusals++;
        throw ApplicationFailure.nonRetryable('It was stopped.', 'superseded');
      };
    },
  );
});

test('a blocked run stays held whatever is typed into Temporal as a signal', async () => {
  await play({ turns: [turnOf('blocked')] }, async (world, handle) => {
    await held(world);
    for (const forged of [undefined, 'approve', { version: 1e9 }]) {
      const reads = world.reads;
      await handle.signal('approve', forged);
      await until('the view to be read', () => world.reads > reads);
    }

    await world.change({ state: 'killed', over: true });
    expect(await handle.result()).toMatchObject({ state: 'killed' });
    expect(world.acts).toEqual(['start', 'hold blocked']);
  });
});

test('a step that finds its node offline waits for a signal, and is then taken', async () => {
  await play(
    { turns: [turnOf('done')] },
    async (world, handle) => {
      await until('the refusal', () => world.refusals > 0);
      world.refusal = undefined;
      await world.change({});

      expect(await handle.result()).toMatchObject({ state: 'done' });
      expect([world.refusals, world.acts]).toEqual([1, ['start']]);
    },
    (world) => (world.refusal = 'node_offline'),
  );
});

test('a message that came while the node was away interrupts the checks that waited for it', async () => {
  await play({ turns: [null, turnOf('done')] }, async (world, handle) => {
    await until('the session', () => world.view.session);
    world.refusal = 'node_offline';
    await world.change({ session: sessionOf(turnOf('done')) });
    await until('the refusal', () => world.refusals > 0);

    world.refusal = undefined;
    await world.change({ operatorActions: 1, message: { id: 1, by: 'ada' } });
    expect(await handle.result()).toMatchObject({ state: 'done' });
    expect(world.acts).toEqual(['start', 'message']);
  });
});

test.each([
  ['unknown_model', { state: 'failed' }],
  [
    'snapshot_failed',
    { holds: [{ state: 'waiting', reason: 'snapshot_failed', detail: 'The node refuses.' }] },
  ],
])('a start that is refused with %s does not fail in silence', async (code, outcome) => {
  await play(
    { turns: [] },
    async (world) => {
      await until('the outcome', () => world.view.version > 1);
      expect(world.view).toMatchObject(outcome);
    },
    (world) => (world.refusal = code),
  );
});
