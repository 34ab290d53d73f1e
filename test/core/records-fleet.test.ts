import assert from 'node:assert';
import { createHash, createHmac } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { MINUTES, TestSupervisor } from '../support/in-process/supervisor.js';

// After the harness has put its mocks in place.
const { Hello, PROTOCOL_VERSION } = await import('../../protocol/wire.js');
const { nodeAccepted, objectToNode } = await import('../../supervisor/nodes/hooks.js');

const TEAMS = { teams: { red: { projects: ['app'] } } };
const RED = {
  name: 'kim',
  access: 'admin',
  team: { name: 'red', projects: ['app'] },
  surface: 'api',
} as const;

test('tokens and the audit log are listed by team and by filter', async () => {
  const { hal } = await TestSupervisor.start(TEAMS);
  await hal.give('token create', { name: 'kim', access: 'viewer', team: 'red' });
  await hal.give('token create', { name: 'lee', access: 'viewer' });
  await expect(hal.give('token create', { name: 'LEE', access: 'viewer' })).rejects.toThrow('is taken');
  await hal.reload({ teams: { red: { projects: ['app', 'web'] } } });

  expect((await hal.give('token list', {}, RED)).items).toMatchObject([{ name: 'kim', revokedAt: null }]);
  expect((await hal.give('audit', { actor: 'ad', command: 'token create' })).items).toHaveLength(3);
  expect((await hal.give('audit', { refused: true })).items).toMatchObject([{ outcome: 'name_taken' }]);
  expect((await hal.give('audit', {}, RED)).items).toEqual([]);
});

test("a team sees only its own projects' nodes, sessions, events and environments", async () => {
  const { hal } = await TestSupervisor.start(TEAMS, { projects: ['web', 'app'] });
  await hal.addNode('attic', ['web']);
  const run = await hal.startRun();
  await hal.startRun({ project: 'web' });

  expect((await hal.give('projects')).items).toEqual([
    { name: 'app', nodes: ['box'] },
    { name: 'web', nodes: ['attic', 'box'] },
  ]);
  expect((await hal.give('nodes')).items).toMatchObject([{ name: 'attic' }, { projects: ['app', 'web'] }]);
  expect((await hal.give('nodes', {}, RED)).items).toMatchObject([{ name: 'box', projects: ['app'] }]);
  expect((await hal.give('sessions', {}, RED)).items).toMatchObject([{ runId: run }]);
  expect((await hal.give('sessions', { project: 'web' })).items).toHaveLength(1);
  expect((await hal.give('env status', {}, RED)).items).toMatchObject([{ node: 'box', project: 'app' }]);
  const ready = await hal.give('env status', { node: 'attic', project: 'web', status: 'ready' });
  expect(ready.items).toHaveLength(1);
  expect((await hal.give('env drift')).items).toEqual([]);

  const online = await hal.give('logs', { type: 'node.online' }, RED);
  expect(online.items).toMatchObject([{ node: 'box', data: {} }]);
  expect((await hal.give('logs', { type: 'node.online', except: 'a, node.online' })).items).toEqual([]);
  expect((await hal.give('logs', { run, project: 'web' })).items).toEqual([]);
});

test('a node that is set up afresh takes its name back', async () => {
  const { hal, node } = await TestSupervisor.start();
  await node.disconnect();
  await hal.addNode('box', ['app'], { nodeId: 'fresh' });
  expect((await hal.give('nodes')).items).toMatchObject([
    { id: 'fresh', name: 'box' },
    { name: expect.stringMatching(/^box~/), projects: [] },
  ]);
});

test('manifest revisions and upgrades are listed', async () => {
  const { hal } = await TestSupervisor.start({}, { manifest: { app: {} } });
  expect((await hal.give('env history')).items).toMatchObject([{ revision: 1, by: expect.any(String) }]);

  await hal.give('node upgrade');
  await hal.pass(MINUTES);
  expect((await hal.give('node upgrades')).items).toMatchObject([
    { state: 'done', nodes: [{ node: 'box', state: 'skipped' }] },
  ]);
});

test('a session outside any run is open until it has been idle for two days', async () => {
  const { hal } = await TestSupervisor.start();
  const { events, nodes, sessions } = hal.services;
  const node = nodes.named('box');
  for (const [sessionId, days] of [
    ['recent', 1],
    ['old', 3],
  ] as const) {
    const at = new Date(Date.now() - days * 24 * 60 * MINUTES).toISOString();
    events.append({ at, type: 'session.created', node, project: 'app', sessionId, data: {} });
  }

  expect(sessions.open(RED, 'app')).toMatchObject([{ id: 'recent', status: 'idle', costUsd: null }]);
  expect(sessions.outsideRunsOn(sessions.nodeIdOf('old') ?? '', RED, 5)).toMatchObject({ count: 1 });
});

test('a removed node frees its name and its projects', async () => {
  const { hal } = await TestSupervisor.start();
  const { nodes } = hal.services;
  const id = nodes.named('box')?.id ?? '';
  expect(nodes.directoryOf(id, 'app')).toBeDefined();

  await hal.give('node remove', { node: 'box', force: true });
  expect([nodes.isRemoved(id), nodes.named('box'), nodes.projectNames()]).toEqual([true, undefined, []]);
});

test('after a restore, event ids are ahead of all earlier ones, and no sign-in counts', async () => {
  const { hal } = await TestSupervisor.start(TEAMS);
  const { events, outbox, reader, tokens } = hal.services;
  const { secret } = tokens.signIns.issue('link', 'server');
  const followed = reader.follow({}, RED, new AbortController().signal);

  hal.store.transaction(() => events.restored({ backupAt: new Date().toISOString(), fresh: 1 }));
  tokens.signIns.endAll();

  const { value } = await followed[Symbol.asyncIterator]().next();
  expect(value).toMatchObject([{ id: Date.now(), type: 'supervisor.restored' }]);
  expect(reader.isVisible(Date.now(), RED)).toBe(true);
  expect(tokens.signIns.find('link', secret)).toBeUndefined();
  expect(outbox.countDue()).toBe(0);
});

test('an installer proves that it holds a token, until that is revoked', async () => {
  const { hal } = await TestSupervisor.start();
  const { id, token } = await hal.give('token create', { name: 'attic', access: 'node' });
  const proof = createHmac('sha256', createHash('sha256').update(token).digest())
    .update('invite')
    .digest('hex');

  expect(hal.services.tokens.isProven({ id, proof }, 'invite')).toBe(true);
  await hal.give('token revoke', { id });
  expect(hal.services.tokens.isProven({ id, proof }, 'invite')).toBe(false);
});

test("a new token takes over a node once the node's own token is revoked", async () => {
  const { hal } = await TestSupervisor.start();
  const { hooks, tokens } = hal.services;
  const [first, second] = ['first', 'second'].map((name) => {
    const credential = tokens.admitNode(`Bearer ${tokens.create(name, 'node', 'ada').token}`);
    return { address: '127.0.0.1', isEncrypted: true, credential };
  });
  assert(first && second);
  const hello = Hello.parse({
    type: 'hello',
    protocol: PROTOCOL_VERSION,
    nodeId: 'attic',
    name: 'attic',
    hostname: 'attic',
    version: '1.0.0',
    projects: [],
  });
  hooks.call(nodeAccepted, hello, first);

  expect(hooks.call(objectToNode, hello, second).find(Boolean)).toMatchObject({ code: 'node_conflict' });
  tokens.revoke('first');
  expect(hooks.call(objectToNode, hello, second).find(Boolean)).toBeUndefined();
});
