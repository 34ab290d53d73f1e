import { createHmac } from 'node:crypto';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { nodesCommand } from '../../protocol/commands/index.js';
import { type Chats, startChats } from '../support/chats/index.js';
import { startWebhook } from '../support/chats/webhook.js';
import { FakeNode } from '../support/fake-node.js';
import { byPrompt, REPORT_DONE } from '../support/model.js';
import { Stack } from '../support/stack.js';
import { middayZone } from '../support/zones.js';

const EVERY_CHAT = ['discord#alerts', 'slack#alerts', 'telegram#alerts'];
const ROUTES = [
  ...[...EVERY_CHAT, 'n8n'].map((target) => ({
    match: 'custom.* && data.level != "quiet" || node.offline',
    target,
  })),
  { match: '(session.idle && stuck > 3s) && project == "simulated"', target: 'discord#alerts' },
  { match: 'cost.daily > 20', target: 'slack#alerts' },
];

let stack: Stack;
let chats: Chats;
let n8n: Awaited<ReturnType<typeof startWebhook>>;
let monitor: typeof n8n;
let config: object;

beforeAll(async () => {
  [chats, n8n, monitor] = await Promise.all([startChats(), startWebhook(), startWebhook()]);
  config = {
    channels: {
      ...chats.config(),
      n8n: { webhook_url: `${n8n.url.replace('//', '//hal:p%40ss@')}/webhook/hal`, secret: 'signing-key' },
    },
    routes: ROUTES,
    digest: { at: '03:30', target: 'telegram#alerts' },
    timezone: middayZone(),
    ping_url: `${monitor.url}/ping/abc`,
  };
  stack = await Stack.prepare({ projects: { app: {} }, server: { public_url: 'http://hub:3000' }, config });
  await Promise.all([stack.startAll(), chats.connected()]);
});
afterEach(() => chats.expectNoRejection());
afterAll(async () => {
  await stack.destroy();
  await chats.close();
  for (const hook of [n8n, monitor]) hook.close();
});

/** Each has a type of its own, so that none is folded with another. */
function emit(word: string) {
  return stack.api.call('POST', '/events', { type: `custom.${word}`, message: `The ${word} event` });
}

async function restart(changes: object = {}) {
  await stack.supervisor.stop('SIGKILL');
  await stack.startSupervisor({ config: { ...config, ...changes } });
}

function alerted(cause: string) {
  return stack.api.until(`the alert ${cause}`, async () =>
    (await stack.api.status()).alerts.find((alert) => alert.cause === cause),
  );
}

let seq = 0;
async function tell(type: string, sessionId: string, data: object = {}) {
  const node = (await FakeNode.connect(stack.api)).hello('teller');
  node.send({
    type: 'events',
    stream: 's',
    items: [{ seq: ++seq, at: new Date().toISOString(), type, project: 'simulated', sessionId, data }],
  });
  await node.receives('ack');
  node.socket.close();
  await node.closed;
}

test('`halctl emit` reaches each chat and n8n, signed, also from a script that has no token', async () => {
  await stack.halctl('emit', 'custom.hidden', '--data', '{"level": "quiet"}').finished();
  const { stdout } = await stack
    .halctl('emit', 'custom.deployed', 'Version 2 is live', '--project', 'app', '--json')
    .finished();
  await chats.show(/app: custom.deployed[^]*Version 2 is live/);

  const { headers, body } = await stack.api.until('the post', () => n8n.taken[0]);
  const { eventId } = JSON.parse(stdout);
  expect(JSON.parse(body)).toMatchObject({
    id: eventId,
    type: 'custom.deployed',
    project: 'app',
    data: { message: 'Version 2 is live' },
    dashboardUrl: 'http://hub:3000/',
  });
  expect(headers).toMatchObject({
    'x-hal-event-id': String(eventId),
    'x-hal-signature': `sha256=${createHmac('sha256', 'signing-key').update(body).digest('hex')}`,
    authorization: `Basic ${btoa('hal:p@ss')}`,
  });
  expect(chats.discord.showing(/custom.hidden/)).toEqual([]);

  const local = await stack.machine
    .launch('halctl', ['emit', 'custom.built', 'No token here', '--project', 'app'])
    .finished();
  expect(local).toMatchObject({ status: 0, stdout: expect.stringContaining('The agent passes') });
  await chats.show(/app: custom.built[^]*No token here[^]*node-1/);
  expect(await stack.halctl('emit', 'run.done').finished()).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('must be custom.'),
  });
});

test("a run's outcome goes somewhere although no route names it, with no button that a chat would refuse", async () => {
  stack.machine.teach('app', byPrompt([REPORT_DONE]));
  const { id } = await stack.api.start('app');
  for (const { buttons, text } of await chats.show(/app: run done/)) {
    expect(Object.keys(buttons)).toEqual(['Diff']);
    expect(text).toContain(`hub:3000/runs/${id}`);
  }
  expect(chats.slack.showing(/run started/)).toEqual([]);
});

test('the digest is on a Schedule in the time zone, and is sent once a day; ping_url is called', async () => {
  await stack.withTemporal(async (client) => {
    const [digest, ping] = [client.schedule.getHandle('digest'), client.schedule.getHandle('ping')];
    const { spec } = await stack.api.until('the schedule', () => digest.describe());
    expect(spec).toMatchObject({
      timezone: expect.stringMatching(/GMT|UTC/),
      calendars: [{ hour: [{ start: 3 }], minute: [{ start: 30 }] }],
    });

    for (const count of [1, 2]) {
      await digest.trigger('BUFFER_ALL');
      const { action } = await stack.api.until(
        'the digest',
        async () => (await digest.describe()).info.recentActions[count - 1],
      );
      await client.workflow.getHandle(action.workflow.workflowId).result();
    }
    const pings = monitor.taken.length;
    await ping.trigger('BUFFER_ALL');
    await stack.api.until('another ping', () => monitor.taken.length > pings);
  });

  expect((await chats.telegram.shows(/Daily digest/)).text).toMatch(/1 run since[^]*app · 🟢 done/);
  expect(await stack.api.events({ type: 'digest.due' })).toHaveLength(1);
  expect(monitor.taken[0]?.path).toBe('/ping/abc');
});

test('a 429 is waited out, and an answer that Discord loses makes no second message', async () => {
  const startedAt = Date.now();
  for (const chat of chats.all) chat.fake.fail({ status: 429, retryAfter: 2, match: chat.posting });
  await emit('limited');
  await chats.show(/The limited event/);
  for (const { fake } of [chats.discord, chats.slack, chats.telegram]) {
    const [refused, taken] = fake.requests.filter(
      ({ at, body }) => at >= startedAt && JSON.stringify(body).includes('The limited event'),
    );
    expect([refused.status, taken.at - refused.at >= 1990]).toEqual([429, true]);
  }

  chats.discord.fake.fail({ status: 'reset', afterCommit: true, match: chats.discord.posting });
  await emit('lost');
  await emit('following');
  await chats.show(/The following event/);
  expect(chats.discord.showing(/The lost event/)).toHaveLength(1);
});

test('alerts that are pending in an outage show in status, and arrive once and in order after a restart', async () => {
  const mend = chats.all.map((chat) => chat.fake.fail({ status: 503, times: Infinity, match: chat.posting }));
  n8n.status = 503;
  for (const word of ['first', 'second']) await emit(word);
  for (const target of [...EVERY_CHAT, 'n8n'])
    expect((await alerted(`channel/${target}`)).message).toContain('held back');

  await stack.supervisor.stop('SIGKILL');
  for (const withdraw of mend) withdraw();
  n8n.status = 200;
  await stack.startSupervisor();

  await chats.show(/The second event/);
  await stack.api.until('the alerts to clear', async () => (await stack.api.status()).alerts.length === 0);
  const order = ['first', 'second'].map((word) => expect.stringContaining(`The ${word} event`));
  for (const chat of chats.all)
    expect(chat.showing(/The (first|second) event/).map(({ text }) => text)).toEqual(order);
  await stack.api.until('n8n', () => n8n.posts().some(({ type }) => type === 'custom.second'));
  expect(
    n8n
      .posts()
      .map(({ text }) => text)
      .filter((text) => /first|second/.test(text)),
  ).toEqual(order);
});

test('commands work again after a gateway drop, a lost session, and a cut socket', async () => {
  const { discord, slack } = chats;
  await stack.api.until('the chats', async () =>
    (await stack.api.call('POST', '/channels/test')).body.items.every(({ ok }) => ok),
  );
  const before = { ...discord.fake.gatewayStats };

  discord.fake.dropGateway();
  await stack.api.until('a resume', () => discord.fake.gatewayStats.resumes > before.resumes);
  expect((await discord.give(nodesCommand)).text).toContain('node-1');

  // The library gives up after this one.
  discord.fake.dropGateway({ code: 4004, resumable: false });
  await emit('meanwhile');
  await discord.shows(/The meanwhile event/);
  await stack.api.until('a new session', () => discord.fake.gatewayStats.identifies > before.identifies);
  expect((await discord.give(nodesCommand)).text).toContain('node-1');

  for (const abrupt of [true, false]) {
    slack.fake.fail({ status: 500, match: 'apps.connections.open' });
    slack.fake.disconnect({ abrupt });
    await slack.fake.waitForConnection({ timeoutMs: 60_000 });
    expect((await slack.give(nodesCommand)).text).toContain('node-1');
  }
});

test('a chat whose commands stop arriving says so, and comes back with one connection', async () => {
  const { discord, telegram } = chats;
  discord.fake.setGatewayDown(true);
  const mend = telegram.fake.fail({ status: 502, times: Infinity, match: 'getUpdates' });
  await restart();
  for (const name of ['discord', 'telegram'])
    expect((await alerted(`channel/${name}`)).message).toContain('does not hear');
  await stack.api.until(
    'several logins',
    () => discord.fake.requests.filter(({ path }) => path.endsWith('/gateway/bot')).length > 8,
  );

  discord.fake.setGatewayDown(false);
  mend();
  await stack.api.until('the chats', async () =>
    (await stack.api.call('POST', '/channels/test')).body.items.every(({ ok }) => ok),
  );
  expect((await telegram.give(nodesCommand)).text).toContain('node-1');
  expect((await discord.give(nodesCommand)).text).toContain('node-1');
  expect([discord.fake.gatewaySockets(), (await stack.api.status()).alerts]).toEqual([1, []]);
});

test('a channel that refuses everything as malformed counts as dead, and loses nothing', async () => {
  const mend = chats.discord.fake.fail({ status: 400, times: Infinity, match: chats.discord.posting });
  await emit('refused');
  expect((await alerted('channel/discord#alerts')).message).toContain('non-text channel');
  mend();
  await chats.discord.shows(/The refused event|cannot be shown here/);
});

test('`stuck` fires once when its time has passed, also across a restart, and not for a session that went on', async () => {
  const node = (await FakeNode.connect(stack.api)).hello('sleeper');
  const at = new Date().toISOString();
  const events = [
    ['session.idle', 'lively'],
    ['session.busy', 'lively'],
    ['session.idle', 'sleepy'],
  ];
  node.send({
    type: 'events',
    stream: 's',
    items: events.map(([type, sessionId], index) => ({
      seq: index + 1,
      at,
      type,
      sessionId,
      project: 'simulated',
    })),
  });
  await node.receives('ack');

  await restart();
  (await FakeNode.connect(stack.api)).hello('sleeper');
  expect((await chats.discord.shows(/simulated: session idle/)).text).toContain('It has been so for 3s');

  await restart();
  await emit('afterwards');
  await chats.discord.shows(/The afterwards event/);
  expect(chats.discord.showing(/session idle/)).toHaveLength(1);
});

test('`cost.daily > 20` fires once a day, counts a corrected figure once, and remembers across a restart', async () => {
  const spend = (messageId: string, costUsd: number) =>
    tell('session.usage', 'spender', { messageId, model: 'm', tokens: { input: 1, output: 1 }, costUsd });
  await spend('a', 12);
  await spend('a', 15);
  expect(await stack.api.events({ type: 'cost.daily' })).toEqual([]);

  await restart();
  await spend('b', 6);
  expect((await chats.slack.shows(/today's spend/)).text).toContain('$21.0');
  await spend('c', 5);
  await restart();
  await spend('d', 5);
  expect(await stack.api.events({ type: 'cost.daily' })).toHaveLength(1);
});

test('200 nodes that go offline make a few messages that count them all, and n8n hears of each', async () => {
  const nodes = await Promise.all(
    Array.from({ length: 200 }, async (_, index) =>
      (await FakeNode.connect(stack.api)).hello(`flock-${index}`, undefined, []),
    ),
  );
  await Promise.all(nodes.map((node) => node.receives('welcome')));
  for (const node of nodes) node.socket.close(1001);
  await emit('beside');
  await chats.show(/The beside event/);

  await stack.api.until(
    'n8n',
    () => n8n.posts().filter(({ node }) => node?.startsWith('flock-')).length === 200,
  );
  for (const chat of chats.all) {
    const counted = () =>
      chat.showing(/node offline/).reduce((sum, { text }) => sum + Number(/(\d+) ×/.exec(text)?.[1] ?? 1), 0);
    await stack.api.until(
      'all to be counted',
      async () => counted() === (await stack.api.events({ type: 'node.offline' })).length,
    );
    expect(chat.showing(/flock-/).length).toBeLessThanOrEqual(7);
  }
});

test('bad tokens and dead channels show in status and in `channels test`, and stop nothing else', async () => {
  const { discord, slack, telegram } = chats.config();
  const dead = { alerts: chats.slack.fake.ids.channel, dead: chats.slack.fake.ids.unjoinedChannel };
  n8n.status = 404;
  await restart({
    channels: {
      discord: { ...discord, bot_token: 'wrong-discord-token' },
      telegram: { ...telegram, bot_token: '1:wrong-telegram-token' },
      slack: { ...slack, channels: dead, app_token: undefined },
      n8n: { webhook_url: `${n8n.url}/secret-path` },
    },
    routes: [...ROUTES, { match: 'custom.*', target: 'slack#dead' }],
    ping_url: null,
  });
  await emit('unheard');

  expect((await alerted('channel/discord')).hint).toContain('channels.discord.bot_token');
  expect((await alerted('channel/telegram')).hint).toContain('channels.telegram.bot_token');
  expect((await alerted('channel/slack#dead')).message).toContain('not_in_channel');
  expect((await alerted('channel/n8n')).hint).toContain('Activate the workflow');
  await chats.slack.shows(/The unheard event/);

  const { status, stdout } = await stack.halctl('channels', 'test').finished();
  expect({ status, stdout }).toEqual({
    status: 1,
    stdout: expect.stringMatching(
      /slack +Slack gets alerts only[^]*slack#alerts +Delivered[^]*slack#dead .*\/invite/,
    ),
  });
  expect(stdout + stack.machine.logs() + JSON.stringify(await stack.api.status())).not.toMatch(
    /wrong-\w+-token|secret-path/,
  );

  stack.machine.teach('app', byPrompt([REPORT_DONE]));
  await stack.api.reaches((await stack.api.start('app')).id, 'done');
  expect((await chats.slack.shows(/run done[^]*channels.slack.app_token/)).buttons).toEqual({});

  n8n.status = 200;
  await restart({ channels: { ...chats.config(), discord: { ...discord, guild_id: '999' } }, routes: [] });
  await stack.api.until('the invitation', async () =>
    /oauth2\/authorize\?client_id=1000\d+&scope=bot/.test((await alerted('channel/discord')).hint),
  );
  await chats.telegram.shows(/The unheard event/);
  await stack.api.until(
    'the other alerts to clear',
    async () => (await stack.api.status()).alerts.length === 1,
  );
  await stack.supervisor.stop();
  for (const { fake } of chats.all) fake.rejected.length = 0;
});

test('a bad match and an unknown target fail the start, each with its place', async () => {
  const routes = [
    { match: 'session.idle && stuck > 5', target: 'discord#alerts' },
    { match: 'run.done', target: 'discord#alert' },
  ];
  const file = stack.supervisorConfig({ config: { ...config, routes } });
  expect(await stack.machine.launch('hal-supervisor', ['--config', file]).finished()).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(
      /json:\d+: routes\[0\].match has `5` at character 25, where a time[^]*json:\d+: routes\[1\].target .* Did you mean "discord#alerts"/,
    ),
  });
});
