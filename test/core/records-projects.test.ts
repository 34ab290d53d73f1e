import { expect, jest, test } from '@jest/globals';
import { HalError } from '../../protocol/errors.js';
import type { ChatListener, ChatMessage, Posted } from '../../supervisor/chat/channels/port.js';
import { MINUTES, SECONDS, TestSupervisor } from '../support/in-process/supervisor.js';

const { CHAT_DESCRIPTORS } = await import('../../supervisor/chat/channels/descriptors.js');
const { outage } = await import('../../supervisor/chat/channels/failure.js');
const { MemoryTable } = await import('../../supervisor/orchestration/memory/table.js');
const { NotificationQueue } = await import('../../supervisor/chat/notifications/queue.js');
const { eventSteps } = await import('../../supervisor/ops/retention/events.js');

test('memory is added, searched, pinned and forgotten, and a team sees only its own', async () => {
  const { hal, node } = await TestSupervisor.start();
  const found = async (args: object) => (await hal.give('memory search', args)).items.map(({ text }) => text);
  const pinned = await hal.give('memory add', { project: 'app', text: 'Use pnpm', pin: true });
  const id = await hal.startRun();
  await node.callTool(id, 'hal_remember', { text: 'Ports clash' });

  expect(node.promptsOf(id)[0]).toContain('Use pnpm');
  expect(await found({})).toEqual(['Use pnpm', 'Ports clash']);
  expect(await found({ project: 'app', q: 'port' })).toEqual(['Ports clash']);
  const seenBy = (project: string) => {
    const team = { name: 'web', projects: [project] };
    const actor = { name: 'kim', access: 'viewer', team, surface: 'api' } as const;
    return new MemoryTable(hal.store).matching('"pnpm"', { actor }, { offset: 0, limit: 5 });
  };
  expect([seenBy('a*').length, seenBy('site').length]).toEqual([1, 0]);

  expect(await hal.give('memory forget', { id: pinned.id })).toEqual(pinned);
  expect(await found({ q: 'pnpm' })).toEqual([]);
});

test("a secret's finding and its permission keep each other, and the report counts the failed checks", async () => {
  const { hal, node } = await TestSupervisor.start();
  const secret = { project: 'app', fingerprint: '0123456789ab' };
  const finding = { fingerprint: secret.fingerprint, rule: 'aws', path: '.env', line: 1, commit: null };
  node.amend('workspace.scan', { findings: [finding] });
  const id = await hal.startRun();
  await node.endTurn(id);
  await hal.give('secret allow', { ...secret, reason: 'A sample' });
  await node.endTurn(id);

  const known = { ...secret, runId: id, place: 'aws in .env:1, uncommitted' };
  expect((await hal.give('secret list', { project: 'app' })).items).toEqual([
    { ...known, allowedBy: 'ada', reason: 'A sample' },
  ]);
  expect(await hal.give('secret revoke', secret)).toEqual({ ...known, allowedBy: null, reason: null });

  await hal.give('kill', { target: id });
  await node.tell(id, 'run.measured', { files: 1, insertions: 2, deletions: 3 });
  expect(await hal.give('report', { target: id })).toMatchObject({
    interventions: [{ kind: 'failed_check', cause: 'secrets', count: 2 }],
    work: { files: 1, commits: [] },
  });
});

test('a pack of roles is installed, replaced and removed', async () => {
  const { hal } = await TestSupervisor.start();
  for (const description of ['First', 'Second']) {
    const files = [{ name: 'poet', path: 'poet.md', text: `---\ndescription: ${description}\n---\nRhyme.` }];
    const { pin } = await hal.give('role upload', { source: 'arts', files });
    await hal.give('role upload', { source: 'arts', files, confirm: pin });
    expect(await hal.give('role show', { name: 'arts/poet' })).toMatchObject({ description });
  }
  await hal.give('role remove', { pack: 'arts' });
  await expect(hal.give('role show', { name: 'arts/poet' })).rejects.toThrow('There is no role');
});

test("retention deletes old events, but not a live run's, a queued notification's or the newest", async () => {
  const { hal } = await TestSupervisor.start();
  const id = await hal.startRun();
  const { eventId } = await hal.give('emit', { type: 'custom.old' });
  await hal.give('emit', { type: 'custom.newest' });
  const queue = new NotificationQueue(hal.store);
  queue.add({ target: 'n8n', kind: 'custom.old', topic: 'old', eventId, sessionId: null, stuckMs: null });
  const prune = (ms: number) => [...eventSteps(hal.store, new Date(Date.now() + ms).toISOString())];

  expect(prune(-MINUTES)).toEqual([]);
  prune(MINUTES);
  expect(await hal.events('custom.old')).toHaveLength(1);
  for (const row of queue.oldest('n8n', null, 1)) queue.remove(row);
  prune(MINUTES);
  expect(await hal.events('custom.old')).toEqual([]);
  expect(await hal.events('custom.newest')).toHaveLength(1);
  expect(await hal.events('run.started')).toMatchObject([{ runId: id }]);
});

test('the storage alert ends when the disk takes a write again', async () => {
  const { hal } = await TestSupervisor.start();
  const mend = hal.breakWrite('INSERT ON storage_probe');
  hal.store.changes.emit('failed', new HalError('storage_failed', 'The disk is full.'));
  await hal.pass(2 * SECONDS);
  expect(await hal.alerts()).toMatchObject([{ cause: 'storage' }]);
  mend();
  await hal.pass(2 * SECONDS);
  expect(await hal.alerts()).toEqual([]);
});

test("a chat gets a run's thread, passes replies on, honours a button once, and has approvals redrawn", async () => {
  const messages: (Posted & ChatMessage)[] = [];
  let listener!: ChatListener;
  jest.spyOn(CHAT_DESCRIPTORS.telegram, 'open').mockResolvedValue({
    async post({ channel, thread }, message) {
      const posted = { channel, thread, id: String(messages.length) };
      messages.push({ ...posted, ...message });
      return posted;
    },
    edit: async ({ id }, message) => void Object.assign(messages[Number(id)] ?? {}, message),
    listen: (given, signal) =>
      new Promise((resolve) => ((listener = given), signal.addEventListener('abort', () => resolve()))),
    explain: outage,
  });
  const telegram = { bot_token: 'x'.repeat(32), channels: { alerts: '1' }, admins: ['7'] };
  const { hal, node } = await TestSupervisor.start({ channels: { telegram } });
  node.answers['session.transcript'] = () => ({ entries: [], truncated: false });
  const person = {
    chat: 'telegram' as const,
    id: '7',
    name: 'kim',
    roles: [],
    isServerAdmin: false,
    channel: '1',
  };
  const id = await hal.startRun();
  await hal.pass(SECONDS);
  expect(messages).toMatchObject([{ title: 'app: run started' }]);

  const reply = { id: 'reply', to: '0', thread: '0', at: Date.now(), text: 'Use tabs' };
  for (const repeated of [reply, reply]) expect(await listener.onReply(person, repeated)).toBe(true);
  await hal.pass(SECONDS);
  await node.endTurn(id, 'in_progress');
  await hal.pass(SECONDS);
  expect(messages.slice(1)).toMatchObject([
    { thread: '0', text: expect.stringContaining('Passed on') },
    { thread: '0', title: 'The session answers' },
  ]);

  const ask = { askId: 'q1', kind: 'permission', subject: 'make', detail: '', fingerprint: 'f' };
  await node.tell(id, 'session.asked', ask);
  await hal.pass(SECONDS);
  const asking = messages.at(-1);
  const [approve = ''] = asking?.buttons.flatMap((button) => ('id' in button ? button.id : [])) ?? [];
  await listener.handler.press(person, approve);
  await hal.pass(SECONDS);
  expect(asking?.title).toContain('approved by kim');
  expect((await listener.handler.press(person, approve)).text).toContain('This button is stale');
});
