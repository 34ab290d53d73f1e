import { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { awaitFile, byPrompt, bySession, isHandoverPrompt, REPORT_DONE, shell } from '../support/model.js';
import { remoteOf, TestNode } from '../support/nodes.js';
import { SpendingNode } from '../support/spending-node.js';
import { Stack } from '../support/stack.js';
import { gate } from '../support/until.js';

let stack: Stack;
let archive: string;

const PATIENT = { auto_intervention: { handover: { timeout_sec: 600, max_wait_sec: 0.1 } } };

beforeAll(async () => {
  stack = await Stack.prepare({
    projects: { handing: PATIENT, finished: { verify: 'true' }, killed: {}, later: {} },
    config: { manifest: null },
  });
  await stack.startAll();
  archive = stack.machine.path('backup.db.gz');
});
afterAll(() => stack.destroy());

const restore = (...args: string[]) => stack.halctl('restore', ...args).finished();
const dataFolder = (name = '') => stack.machine.path('hal/supervisor', name);
const hanging = byPrompt([shell(awaitFile('never'))]);

test('a backup from the middle of a handover restores into an empty folder, and the run finishes with one live session', async () => {
  const { api, machine } = stack;
  const notes = gate();
  let mayFinish = false;
  machine.teach(
    'handing',
    bySession(
      async (call) =>
        isHandoverPrompt(call) ? notes.opened.then(() => ({ text: 'Written.' })) : hanging(call),
      (call) =>
        (mayFinish
          ? byPrompt([REPORT_DONE])
          : byPrompt([shell('echo work > work.txt'), shell(awaitFile('never'))]))(call),
    ),
  );
  machine.teach(
    'finished',
    byPrompt([shell(`${awaitFile(machine.path('finish'))}; touch work.txt`), REPORT_DONE]),
  );
  for (const project of ['killed', 'later'])
    machine.teach(project, byPrompt([shell('echo mine > mine.txt'), shell(awaitFile('never'))]));

  await api.call('PUT', '/env/manifest', { projects: { elsewhere: { tools: ['git'] } } });
  const [run, finished, killed] = [
    await api.start('handing'),
    await api.start('finished'),
    await api.start('killed'),
  ];
  await api.until('the sessions', async () => (await api.status()).runs.every(({ sessionId }) => sessionId));
  await api.steer('restart', run.id);
  await stack.handoverWaits(run.id, 'Let the session write');
  expect(await stack.halctl('backup', '--out', 'unmounted').finished()).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/There is no folder .*unmounted/),
  });
  expect(await stack.halctl('backup', '--out', archive).finished()).toMatchObject({ status: 0 });

  // The fleet goes on after the backup.
  notes.open();
  machine.write('finish', '');
  await api.steer('kill', killed.id);
  const later = await api.start('later');
  const { commit } = await api.reaches(finished.id, 'done');
  await api.until(
    'the work',
    () => machine.repository('handing').has('work.txt') && machine.repository('later').has('mine.txt'),
  );
  await api.until(
    'the usage',
    async () =>
      (await api.run(later.id)).costUsd !== null && (await api.status('handing')).sessions[1]?.costUsd,
  );
  const lastId = (await api.events({ tail: '1' }))[0]?.id ?? NaN;

  await stack.supervisor.stop();
  renameSync(dataFolder(), machine.path('lost'));
  expect(await restore(archive)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('halctl release'),
  });
  await stack.startSupervisor();

  const report = await api.until('the report', async () => (await api.events({ type: 'node.retold' }))[0]);
  expect(report.data).toMatchObject({ sessions: 5, unreadSessions: 0, unknownRuns: [later.id] });
  expect(await api.events({ type: 'node.events_missing' })).toHaveLength(1);
  expect((await api.events({ type: 'supervisor.restored' }))[0]?.id).toBeGreaterThan(lastId);
  // With the two calls whose tools the restore has interrupted
  const calls = ['handing', 'finished', 'killed', 'later'].flatMap((project) => machine.calls(project));
  const answered = calls.filter(({ step }) => !(step && 'hang' in step));
  expect((await api.call('GET', '/cost')).body.estimatedUsd).toBeCloseTo(answered.length * 0.0045, 6);
  expect((await api.status()).alerts).toMatchObject([
    { cause: 'halt', message: expect.stringContaining('restored') },
    { message: expect.stringContaining(`${later.id} of later`) },
  ]);
  expect(readFileSync(dataFolder('env-manifest.json'), 'utf8')).toContain('elsewhere');

  expect(await api.run(run.id)).toMatchObject({
    state: 'paused',
    reason: 'halted',
    workflowId: expect.stringContaining('generation'),
  });
  expect(await api.run(finished.id)).toMatchObject({ state: 'done', commit, verified: true });
  expect(await api.run(killed.id)).toMatchObject({ state: 'killed' });
  await api.until('the unknown run to end', () =>
    machine.repository('later').git('for-each-ref', `refs/hal/runs/${later.id}/end`),
  );
  expect(machine.repository('later').git('show', `refs/hal/runs/${later.id}/end:mine.txt`)).toBe('mine');
  expect(machine.processes(/until \[ -e 'never'/)).toEqual([]);

  mayFinish = true;
  const callsBefore = machine.calls('handing').length;
  await api.call('POST', '/fleet/release');
  const done = await api.reaches(run.id, 'done');
  expect((await api.status()).alerts).toEqual([]);
  expect(done.sessionIds).toHaveLength(3);
  expect(
    new Set(
      machine
        .calls('handing')
        .slice(callsBefore)
        .map(({ sessionId }) => sessionId),
    ),
  ).toEqual(new Set([done.sessionId]));
  expect(machine.repository('handing').git('show', `${done.commit}:work.txt`)).toBe('work');
  expect((await api.call('GET', '/audit?command=restore')).body.items).toHaveLength(1);
});

test('a damaged backup, a database that is there and a running supervisor are each refused, and nothing is replaced', async () => {
  const { machine } = stack;
  expect(await restore(archive, '--force')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Another hal-supervisor'),
  });
  // As from another container, where the supervisor's process id means nothing.
  rmSync(dataFolder('lock'), { recursive: true });
  expect(await restore(archive, '--force')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('another container'),
  });
  await stack.supervisor.stop();
  const [files, database] = [readdirSync(dataFolder()), readFileSync(dataFolder('hal.db'))];

  const whole = readFileSync(archive);
  const damaged = {
    cut: whole.subarray(0, -20),
    flipped: Buffer.from(whole).fill(0, 2000, 2001),
    empty: Buffer.alloc(0),
    'not a database': gzipSync('Hello'),
    'unsound inside': gzipSync(gunzipSync(whole).fill(7, 8192, 40_000)),
    'not made by backup': gzipSync(database),
  };
  if (damaged.flipped.equals(whole)) damaged.flipped[2000] = 1;
  for (const [kind, content] of Object.entries(damaged)) {
    writeFileSync(machine.path('damaged.gz'), content);
    const { status, stderr } = await restore(machine.path('damaged.gz'), '--force');
    expect([kind, status, stderr]).toEqual([
      kind,
      1,
      expect.stringMatching(/is damaged, or is no backup[^]*Nothing was replaced/),
    ]);
  }
  expect(await restore(archive)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/already has a database[^]*--force/),
  });
  expect(readdirSync(dataFolder())).toEqual(files);
  expect(readFileSync(dataFolder('hal.db')).equals(database)).toBe(true);
  await stack.startSupervisor();
});

test('over its own Temporal, a restore finds a run that has moved since, and keeps the database that was there', async () => {
  const { api, machine } = stack;
  let mayFinish = false;
  await stack.agent.stop();
  const first = new TestNode(stack, 'first', ['moving']);
  const second = new TestNode(stack, 'second', ['moving']);
  remoteOf(stack, 'moving');
  await Promise.all([first.start(), second.start()]);
  machine.teach('moving', (call) =>
    isHandoverPrompt(call) ? { text: 'Written.' } : mayFinish ? byPrompt([REPORT_DONE])(call) : hanging(call),
  );
  stack.supervisorConfig({ projects: { moving: PATIENT } });
  await api.call('POST', '/config/reload');

  const { id } = await api.start('moving', { node: 'first' });
  await api.until('the session', async () => (await api.run(id)).sessionId);
  await stack.halctl('backup', '--out', archive).finished();
  await api.steer('restart', id, { node: 'second' });
  await api.until('the move', async () => {
    const { node, state } = await api.run(id);
    return node === 'second' && state === 'working';
  });

  await stack.supervisor.stop();
  const { keptAs } = JSON.parse((await restore(archive, '--force', '--json')).stdout);
  expect(existsSync(keptAs)).toBe(true);
  await stack.startSupervisor();
  await api.until('both reports', async () => (await api.events({ type: 'node.retold' })).length === 3);

  mayFinish = true;
  await api.call('POST', '/fleet/release');
  expect(await api.reaches(id, 'done')).toMatchObject({ node: 'second', sessionIds: { length: 3 } });
  expect(await api.events({ type: 'node.event_refused' })).toEqual([]);
});

test('whichever node reports first, a run goes on in its latest place, and one that had arrived nowhere where it left', async () => {
  const { api } = stack;
  const projects = ['forced', 'between'];
  const [old, next] = [new SpendingNode('old', projects), new SpendingNode('next', projects)];
  for (const node of [old, next]) await node.connect(api);
  const [forced, between] = [
    await api.start('forced', { node: 'old' }),
    await api.start('between', { node: 'old' }),
  ];
  await api.until(
    'the sessions',
    async () => (await api.run(forced.id)).sessionId && (await api.run(between.id)).sessionId,
  );
  await stack.halctl('backup', '--out', archive).finished();
  await stack.supervisor.stop();
  await restore(archive, '--force');
  await stack.startSupervisor();

  const found = (runId: string, state: string, placement: number | null, number: number) => ({
    runId,
    state,
    placement,
    project: 'any',
    commit: null,
    problem: null,
    session: { id: `ses-${runId}-${number}`, number },
  });
  const report = async (node: SpendingNode, ...runs: object[]) => {
    node.answers = { 'node.retell': { runs, sessions: 0, unreadSessions: 0, costUsd: 0 } };
    await node.connect(api);
    await api.until('its report', async () =>
      (await api.events({ type: 'node.retold' })).some((event) => event.node === node.name),
    );
  };
  await report(old, found(forced.id, 'open', 1, 1), found(between.id, 'left', null, 1));
  await api.call('POST', '/fleet/release');
  expect((await api.run(between.id)).detail).toContain('It had left its node');
  await report(next, found(forced.id, 'open', 2, 2));

  await api.until(
    'the new sessions',
    () => next.keys.includes(`${forced.id}/session/3`) && old.keys.includes(`${between.id}/session/2`),
  );
  expect(old.keys).toContain(`${forced.id}/leave/1`);
  expect(old.keys.filter((key) => key.startsWith(`${forced.id}/session`))).toEqual([]);
  expect(old.keys.filter((key) => key.startsWith(`${between.id}/begin`))).not.toContain(
    `${between.id}/begin/1`,
  );
  await stack.withTemporal((client) =>
    api.until(
      'the old workflow to end',
      async () =>
        (await client.workflow.getHandle(forced.workflowId).describe()).status.name === 'TERMINATED',
    ),
  );
});
