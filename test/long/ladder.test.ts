import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { errors } from '../../demo/model/index.js';
import {
  awaitFile,
  byCall,
  byPrompt,
  bySession,
  isHandoverPrompt,
  REPORT_DONE,
  shell,
} from '../support/model.js';
import { Stack } from '../support/stack.js';

let stack: Stack;

beforeAll(async () => {
  const stall = (minutes: object, others = {}) => ({
    auto_intervention: { interrupt_on_stall: minutes, ...others },
  });
  const plain = [
    'looping',
    'limited',
    'quota',
    'overflow',
    'reporting',
    'subagent',
    'failing',
    'failing-too',
  ];
  stack = await Stack.start({
    projects: {
      ...Object.fromEntries(plain.map((name) => [name, {}])),
      hanging: stall({ stall_minutes: 0.1 }),
      sleeping: stall({ tool_stall_minutes: 0.05 }),
      computing: stall({ tool_stall_minutes: 0.04 }),
      unwatched: stall({ enabled: false, stall_minutes: 0.02 }),
      fallback: { fallback_model: 'scripted/tiny' },
      building: {},
    },
  });
});
afterAll(() => stack.destroy());

async function resumes(id: string) {
  return (await stack.api.events({ run: id, type: 'run.resumed' })).map(({ data }) => data.cause);
}

test('a tool loop is interrupted, and the model is told what repeats', async () => {
  const { machine, api } = stack;
  machine.teach('looping', (call) =>
    call.userTexts.length === 1 ? { ...shell('echo same'), delayMs: 100 } : byPrompt([REPORT_DONE])(call),
  );

  const { id } = await api.start('looping');
  await api.reaches(id, 'done');
  expect(await resumes(id)).toEqual(['looping']);
  expect(machine.calls('looping').at(-1)?.lastUserText).toContain(
    'bash (echo same) keeps giving the same result',
  );
  expect(machine.calls('looping').length).toBeLessThanOrEqual(10);
});

test('a stream that hangs in mid-answer is interrupted and resumed', async () => {
  const { machine, api } = stack;
  machine.teach('hanging', byPrompt([{ hang: true, text: 'Let me' }], [REPORT_DONE]));

  const { id } = await api.start('hanging');
  await api.reaches(id, 'done');
  expect(await resumes(id)).toEqual(['stalled']);
  expect(machine.calls('hanging')).toHaveLength(3);
});

test('a silent tool is interrupted, unless it uses CPU', async () => {
  const { machine, api } = stack;
  machine.teach('sleeping', byPrompt([shell('sleep 600')], [REPORT_DONE]));
  machine.teach(
    'computing',
    byPrompt([shell('node -e "for (const end = Date.now() + 7000; Date.now() < end; );"'), REPORT_DONE]),
  );

  const [sleeping, computing] = await Promise.all([api.start('sleeping'), api.start('computing')]);
  await Promise.all([api.reaches(sleeping.id, 'done'), api.reaches(computing.id, 'done')]);
  expect([await resumes(sleeping.id), await resumes(computing.id)]).toEqual([['stalled'], []]);
  expect([machine.calls('sleeping').length, machine.calls('computing').length]).toEqual([3, 3]);
});

test('with interrupt_on_stall off, a stall waits for a person', async () => {
  stack.machine.teach('unwatched', () => ({ hang: true }));
  const { id } = await stack.api.start('unwatched');
  expect((await stack.api.reaches(id, 'waiting', 'no_progress')).detail).toContain('has sent nothing');
  expect(await stack.api.eventTypes(id, /session.idle/)).toEqual([]);
  expect(stack.machine.calls('unwatched').length).toBeLessThanOrEqual(1);
});

test("a 429 shows as backoff while the harness retries, and then Hal waits for the provider's time", async () => {
  const { machine, api } = stack;
  const limit = (seconds: string) => ({ ...errors.rateLimit, headers: { 'retry-after': seconds } });
  machine.teach('limited', byCall(limit('1'), ...Array(4).fill(limit('0.05')), limit('2'), REPORT_DONE));

  const { id } = await api.start('limited');
  await api.reaches(id, 'done');
  const calls = machine.calls('limited');
  expect(await api.events({ run: id, type: 'run.changed' })).toContainEqual(
    expect.objectContaining({
      data: {
        state: 'working',
        reason: 'backoff',
        detail: expect.stringContaining('The harness is retrying'),
      },
    }),
  );
  expect(await resumes(id)).toEqual(['rate_limit']);
  expect(calls).toHaveLength(8);
  expect((calls[6]?.time ?? 0) - (calls[5]?.time ?? 0)).toBeGreaterThanOrEqual(2000);
});

test("exhausted quota ends the harness's retries, and waits for a person at once", async () => {
  stack.machine.teach('quota', () => errors.quota);
  const { id } = await stack.api.start('quota');
  await stack.api.reaches(id, 'waiting', 'quota');
  expect(stack.machine.calls('quota').length).toBeLessThanOrEqual(2);
});

test('a 401 moves the run to its fallback_model', async () => {
  const { machine, api } = stack;
  machine.teach('fallback', (call) =>
    call.model === 'big' ? errors.unauthorized : byPrompt([REPORT_DONE])(call),
  );

  const { id } = await api.start('fallback');
  expect(await api.reaches(id, 'done')).toMatchObject({ model: 'scripted/tiny' });
  expect(machine.calls('fallback').map(({ model }) => model)).toEqual(['big', 'tiny', 'tiny']);
});

test('an overflow that ends the turn leads to a handover that asks the full session nothing', async () => {
  const { machine, api } = stack;
  machine.repository('overflow').commit({ 'opencode.json': '{ "compaction": { "auto": false } }' });
  machine.teach(
    'overflow',
    bySession(() => errors.overflow, byPrompt([REPORT_DONE])),
  );

  const { id } = await api.start('overflow');
  await api.reaches(id, 'done');
  expect(await api.events({ run: id, type: 'run.handover' })).toMatchObject([
    { data: { cause: 'context_overflow' } },
  ]);
  expect(machine.calls('overflow').filter(isHandoverPrompt)).toEqual([]);
  expect(machine.calls('overflow')).toHaveLength(3);
});

test('a subagent that compacts without end is stopped', async () => {
  const { machine, api } = stack;
  const delegate = { tool: 'task', args: { description: 'Help', subagent_type: 'general', prompt: 'Help.' } };
  const parent = bySession(byPrompt([delegate]), byPrompt([REPORT_DONE]));
  machine.teach('subagent', (call) =>
    call.parentSessionId ? { ...errors.overflow, delayMs: 100 } : parent(call),
  );

  const { id } = await api.start('subagent');
  await api.reaches(id, 'done');
  expect(await api.events({ run: id, type: 'run.handover' })).toMatchObject([
    { data: { cause: 'context_overflow' } },
  ]);
  expect(machine.calls('subagent').length).toBeLessThanOrEqual(12);
});

test('runs whose provider keeps failing climb the whole ladder, and share one alert until they end', async () => {
  const { machine, api } = stack;
  const projects = ['failing', 'failing-too'];
  for (const project of projects)
    machine.teach(project, () => ({ status: 424, body: { error: { message: 'Bad day.' } } }));

  const runs = await Promise.all(projects.map((project) => api.start(project)));
  for (const { id } of runs)
    expect((await api.reaches(id, 'waiting', 'provider')).sessionIds).toHaveLength(2);
  expect(machine.calls('failing')).toHaveLength(6);
  expect((await api.status()).alerts).toMatchObject([
    { message: expect.stringMatching(/failing.*, failing.*Bad day/) },
  ]);
  const [alert] = await api.events({ type: 'alert.raised', tail: '1' });
  expect(runs.map(({ id }) => id)).toContain(alert?.runId);

  for (const { id } of runs) await api.steer('kill', id);
  expect((await api.status()).alerts).toEqual([]);
});

test('hal_report refuses wrong arguments and subagents, and its done counts without a status line', async () => {
  const { machine, api } = stack;
  const report = (status: string) => ({ tool: 'hal_report', args: { status, summary: 'All is well.' } });
  const delegate = { tool: 'task', args: { description: 'Help', subagent_type: 'general', prompt: 'Help.' } };
  machine.teach('reporting', (call) =>
    byPrompt(call.parentSessionId ? [report('blocked')] : [report('finished'), delegate, report('done')])(
      call,
    ),
  );

  const { id } = await api.start('reporting');
  expect(await api.reaches(id, 'done')).toMatchObject({ summary: 'All is well.' });
  const results = machine.calls('reporting').map(({ lastToolResult }) => lastToolResult);
  expect(results).toEqual(
    expect.arrayContaining([
      expect.stringMatching(/arguments are wrong.*status/),
      expect.stringContaining('A subagent cannot'),
    ]),
  );
});

test('hal_job outlives a handover and a restart of the agent, and wakes the session once with its output', async () => {
  const { machine, api } = stack;
  const job = {
    tool: 'hal_job',
    args: { command: `echo run >> .context/builds; ${awaitFile('.context/go')}; echo ROM built; exit 7` },
  };
  machine.teach('building', bySession(byPrompt([job, job], []), byPrompt([], [REPORT_DONE])));

  const { id } = await api.start('building');
  await api.logged(id, 'session.idle');
  await api.steer('restart', id);
  await api.logged(id, 'session.idle', 3);
  await stack.agent.stop();
  await stack.startAgent();
  machine.repository('building').write({ '.context/go': '' });

  await api.reaches(id, 'done');
  expect(await resumes(id)).toEqual(['job_finished']);
  expect(machine.calls('building').at(-1)?.lastUserText).toMatch(/exited with status 7[^]*\nROM built$/);
  expect(machine.repository('building').read('.context/builds')).toBe('run\n');
});
