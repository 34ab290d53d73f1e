import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { FakeNode } from '../support/fake-node.js';
import { Stack } from '../support/stack.js';

let stack: Stack;

beforeAll(async () => {
  stack = await Stack.prepare();
  await stack.startSupervisor();
});
afterAll(() => stack.destroy());

function item(seq: number, type: string, data: object = {}) {
  return { seq, at: '2030-01-01T09:00:00+09:00', type, project: 'simulated', sessionId: 'ses_1', data };
}

function usage(messageId: string, input: number, costUsd: number) {
  return { messageId, model: 'acme/m1', tokens: { input, output: 10 }, costUsd };
}

test('the least that a node may send is stored once, projected, paged and streamed', async () => {
  const { api } = stack;
  const node = (await FakeNode.connect(api)).hello('minimal');
  const items = [
    item(1, 'session.created'),
    item(2, 'session.usage', usage('m1', 100, 0.1)),
    item(3, 'session.usage', usage('m1', 200, 0.2)),
    item(4, 'session.usage', usage('m2', 300, 0.1)),
    item(5, 'from.the.future', { new: true }),
    item(6, 'session.usage', { shape: 'unknown' }),
    item(7, 'session.busy'),
  ];
  node.send({ type: 'novelty' });
  node.send({ type: 'events', stream: 's', items: items.slice(0, 4), extra: 1 });
  node.send({ type: 'events', stream: 's', items });
  await node.receives('ack', ({ seq }) => seq === 7);

  const events = await api.events({ project: 'simulated' });
  expect(events.map(({ type }) => type)).toEqual(items.map(({ type }) => type));
  expect(events[0]).toMatchObject({ at: '2030-01-01T00:00:00.000Z', node: 'minimal' });
  expect((await api.call('GET', '/sessions')).body.items).toMatchObject([
    {
      id: 'ses_1',
      status: 'busy',
      tokens: { prompt: 500, completion: 20, total: 520 },
      contextTokens: 310,
      costUsd: 0.3,
    },
  ]);

  const { body: firstPage } = await api.call('GET', '/events?project=simulated&limit=5');
  expect((await api.call('GET', `/events?project=simulated&after=${firstPage.next}`)).body).toEqual({
    items: events.slice(5),
    next: null,
  });

  const follower = stack.halctl('logs', 'simulated', '1', '--follow');
  await follower.says(/session\.busy/);
  node.send({
    type: 'events',
    stream: 's',
    items: [item(9, 'session.error', { cause: 'new_cause', message: 'Oh.' })],
  });
  await follower.says(/session\.error/);
  expect(follower.stdout.match(/session\.\w+/g)).toEqual(['session.busy', 'session.error']);
  expect(await api.events({ type: 'node.events_missing' })).toMatchObject([
    { data: { detail: expect.stringContaining('8 to 8') } },
  ]);
});

test.each([
  ['text that is not JSON', 'hello?', /not JSON/],
  ['a frame of the wrong shape', '{"type":"events","stream":"s","items":[{"seq":"1"}]}', /items\.0\.seq/],
  ['a frame that is no object', 'null', /malformed/],
])('%s closes that connection with the reason', async (name, text, reason) => {
  const node = (await FakeNode.connect(stack.api)).hello(name);
  await node.receives('welcome');
  node.socket.send(text);

  expect(await node.closed).toBe(1008);
  expect(await node.receives('error')).toMatchObject({
    error: { code: 'bad_frame', message: expect.stringMatching(reason) },
  });
});

test('an oversized frame closes that connection, and what came before it is kept', async () => {
  const node = (await FakeNode.connect(stack.api)).hello('large');
  await node.receives('welcome');
  node.send({ type: 'events', stream: 's', items: [{ ...item(1, 'custom.small'), sessionId: null }] });
  node.send({ type: 'events', stream: 's', items: [item(2, 'custom.large', { text: 'x'.repeat(2 ** 20) })] });

  expect(await node.closed).toBe(1009);
  await stack.supervisor.says(/larger than 1 MiB/);
  await stack.api.until(
    'the earlier event',
    async () => (await stack.api.events({ type: 'custom.small' })).length === 1,
  );
});

test("a second connection with a node's id or name is refused while the first answers, and replaces one that does not", async () => {
  const first = (await FakeNode.connect(stack.api)).hello('twin');
  await first.receives('welcome');

  for (const nodeId of ['twin', 'other']) {
    const second = (await FakeNode.connect(stack.api)).hello(nodeId, 'twin');
    expect(await second.receives('error')).toMatchObject({ error: { code: 'node_conflict' } });
  }

  first.socket.pause();
  await (await FakeNode.connect(stack.api)).hello('twin').receives('welcome');
  first.socket.terminate();
});

test('a machine that was set up afresh takes its name back, and new runs go to it', async () => {
  const old = (await FakeNode.connect(stack.api)).hello('old-id', 'reborn', ['kept']);
  await old.receives('welcome');
  old.socket.close(1001);
  await stack.api.until('it to be offline', async () =>
    (await stack.api.nodes()).some(({ id, status }) => id === 'old-id' && status === 'offline'),
  );
  await stack.api.steer('kill', (await stack.api.start('kept')).id);

  await (await FakeNode.connect(stack.api)).hello('new-id', 'reborn', ['kept']).receives('welcome');
  expect(await stack.api.start('kept')).toMatchObject({ node: 'reborn', state: 'working' });
});
