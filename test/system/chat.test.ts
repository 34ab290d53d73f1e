import { existsSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { approveProvisionCommand } from '../../protocol/commands/index.js';
import { type Chats, startChats } from '../support/chats/index.js';
import { byPrompt, REPORT_DONE, setStatus, shell } from '../support/model.js';
import { Stack } from '../support/stack.js';

const HOSTILE =
  '@everyone <!channel> <@400000000000000001> @someone [x](https://example.com) **bold** <b>tag</b> ``` /kill';

let stack: Stack;
let chats: Chats;

beforeAll(async () => {
  chats = await startChats();
  const discord = {
    ...chats.discord.config(),
    channels: { alerts: chats.discord.fake.ids.channel, 'build-log': chats.discord.fake.ids.otherChannel },
  };
  stack = await Stack.prepare({
    projects: {
      bare: {},
      guarded: { permissions: [{ tool: 'bash', pattern: 'touch *', action: 'ask' }] },
      asking: {},
      talking: {},
      blocked: {},
    },
    server: { public_url: 'https://hal.example.com/swarm/' },
    temporal: { ui_url: 'https://temporal.example.com' },
    config: { channels: { ...chats.config(), discord }, auto_intervention: {} },
  });
  const tool = stack.machine.path('tools/frob');
  stack.machine.write('tools/keep', '');
  stack.machine.writeJson('env-manifest.json', {
    projects: {
      bare: {
        tools: ['frob'],
        env_vars: { PATH: stack.machine.path('tools') },
        install: { frob: `ln -s /bin/echo ${tool}` },
      },
    },
  });
  await Promise.all([stack.startAll(), chats.connected()]);
});
afterEach(() => chats.expectNoRejection());
afterAll(async () => {
  await stack.destroy();
  await chats.close();
});

test("an install is approved from Discord, reaches the node through its workflow, and each chat's message says so", async () => {
  const [asked] = await chats.show(/bare: install needs a decision[^]*ln -s/);
  expect((await chats.discord.press(asked, 'Approve', 'operator')).text).toMatch(
    /Only an admin[^]*channels.discord.admins/,
  );

  await chats.discord.give(approveProvisionCommand, { node: 'node-1', package: 'frob' });
  await stack.api.environment('bare', ({ status }) => status === 'ready');
  expect(existsSync(stack.machine.path('tools/frob'))).toBe(true);

  const signals = await stack.withTemporal(async (client) => {
    const names: unknown[] = [];
    for await (const { history } of client.workflow
      .list({ query: "WorkflowType = 'provision'" })
      .intoHistories())
      names.push(
        ...(history.events ?? []).map((event) => event.workflowExecutionSignaledEventAttributes?.signalName),
      );
    return names;
  });
  expect(signals).toContain('approve');

  for (const { buttons } of await chats.show(/bare: install approved by user0001 \(discord:/))
    expect(Object.keys(buttons)).toEqual(['Dashboard']);
  expect(chats.all.map((chat) => chat.showing(/bare: install/).length)).toEqual([1, 1, 1]);
  expect((await chats.discord.shows(/job finished/)).channel).toBe(chats.discord.fake.ids.otherChannel);
  expect(chats.slack.showing(/job finished/)).toEqual([]);
});

test('a permission is approved from Slack by one of two who press at once, and not by a stranger', async () => {
  stack.machine.teach('guarded', byPrompt([shell('touch allowed'), REPORT_DONE, { text: HOSTILE }]));
  const { id } = await stack.api.start('guarded', { goal: HOSTILE });
  const [onDiscord, onSlack, onTelegram] = await chats.show(
    /guarded: permission needs a decision[^]*touch allowed/,
  );
  expect(onTelegram.buttons.Workflow).toMatch(/^https:\/\/temporal.example.com\/.*run-guarded/);
  const [approval] = await stack.api.approvals();
  for (const { buttons } of [onDiscord, onSlack, onTelegram])
    expect(buttons.Dashboard).toBe(`https://hal.example.com/swarm/?approval=${approval?.id}`);

  expect((await chats.slack.press(onSlack, 'Approve', 'stranger')).text).toContain(
    'channels.slack.operators',
  );
  const answers = await Promise.all([
    chats.slack.press(onSlack, 'Approve'),
    chats.slack.press(onSlack, 'Approve', 'operator'),
  ]);
  expect(
    answers.filter(({ text }) => /stale: approval \w+ was already approved by slack:/.test(text)),
  ).toHaveLength(1);
  expect((await chats.discord.press(onDiscord, 'Deny')).text).toContain('already approved');

  await stack.api.reaches(id, 'done');
  expect(stack.machine.repository('guarded').has('allowed')).toBe(true);
  expect(await stack.api.events({ run: id, type: 'approval.decided' })).toHaveLength(1);
  for (const { buttons } of await chats.show(/guarded: permission approved by slack:/))
    expect(Object.keys(buttons)).toEqual(['Dashboard', 'Workflow']);
});

test('a command that is too long for its message is approved only at its end, and no other in its place', async () => {
  const { api, machine } = stack;
  machine.teach('guarded', ({ userTexts, toolResults }) =>
    toolResults > 0
      ? { hang: true }
      : shell(userTexts[0]?.includes('Long') ? `touch long # ${'x'.repeat(2500)} END` : 'touch other'),
  );
  const other = await api.start('guarded', { worktree: true });
  await api.asked('bash: touch other');
  const long = await api.start('guarded', { goal: 'Long', worktree: true });

  const { slack } = chats;
  const alert = await slack.shows(/touch long/);
  expect(Object.keys((await slack.type('approvals')).buttons)).toEqual([
    expect.stringMatching(/^Open /),
    expect.stringMatching(/^Open /),
    'More',
  ]);
  const first = await slack.press(alert, 'Read it all');
  expect([alert.buttons.Approve, first.buttons.Approve]).toEqual([undefined, undefined]);
  const last = await slack.press(first, 'More');
  expect(last.text).toContain('END');
  await slack.press(last, 'Approve');
  expect(await api.approvals()).toMatchObject([{ subject: 'bash: touch other' }]);

  await slack.reply(await slack.shows(/touch other/), 'No, do not');
  await slack.shows(/That decides nothing/);
  for (const { id } of [other, long]) await api.steer('kill', id);
});

test('what a model or a person wrote stays text, and notifies nobody', async () => {
  for (const { text } of await chats.show(/guarded: run done/))
    expect(text.replaceAll('\u200b', '')).toContain(HOSTILE);
  expect(chats.all.flatMap((chat) => chat.messages()).flatMap(({ notifies }) => notifies)).toEqual([]);

  const sent = chats.discord.fake.messages.find(({ text }) => text.includes('run done'));
  expect(sent?.text).toContain(
    String.raw`\<@400000000000000001\> @someone \[x\](https://example.com) \*\*bold\*\*`,
  );
});

test("a question is answered by one of its options, and the next by a reply in the run's thread", async () => {
  const options = ['SQLite', 'Postgres'].map((label) => ({ label, description: label }));
  const ask = (question: string) => ({
    tool: 'question',
    args: { questions: [{ question, header: 'Choice', options }] },
  });
  stack.machine.teach(
    'asking',
    byPrompt([ask('Which database?'), ask('And for tests?'), REPORT_DONE, { text: 'DuckDB it is.' }]),
  );
  const { id } = await stack.api.start('asking');

  const first = await chats.telegram.shows(/Which database/);
  expect(Object.keys(first.buttons)).toEqual(['SQLite', 'Postgres', 'Deny', 'Dashboard', 'Workflow']);
  await chats.telegram.press(first, 'Postgres', 'operator');

  await chats.discord.shows(/And for tests/);
  await chats.telegram.reply(first, 'Yes');
  await chats.telegram.shows(/not passed on: it was written to something earlier.*And for tests/);
  const root = await chats.discord.shows(/asking: run started/);
  await chats.discord.reply(root, 'DuckDB');
  await stack.api.reaches(id, 'done');
  expect(
    stack.machine
      .calls('asking')
      .map(({ lastToolResult }) => lastToolResult)
      .join(),
  ).toMatch(/Postgres[^]*DuckDB/);
  expect((await chats.discord.shows(/The session answers[^]*DuckDB it is/)).thread).toBe(root.id);
});

test("an operator's reply in a thread is injected once, a stranger's is not, and the answer comes back there", async () => {
  stack.machine.teach('talking', ({ lastUserText }) => ({
    text: `You said: ${lastUserText.slice(0, 60)} ${'And more. '.repeat(50)}The end.`,
  }));
  const { id } = await stack.api.start('talking');
  await stack.api.logged(id, 'session.idle');

  for (const chat of chats.all) {
    const root = await chat.shows(/talking: run started/);
    await chat.reply(root, 'Delete it all', 'stranger');
    expect((await chat.shows(new RegExp(`not passed on[^]*channels.${chat.name}.operators`))).thread).toBe(
      root.id,
    );

    const reply = await chat.reply(root, `/tmp: is a < b & c on ${chat.name}?`);
    if (chat === chats.slack) await chats.slack.fake.redeliver(reply);
    expect(
      (await chat.shows(new RegExp(`You said: /tmp: is a < b & c on ${chat.name}\\?[^]*The end`))).thread,
    ).toBe(root.id);
  }
  expect(stack.machine.calls('talking').at(-1)?.userTexts.slice(1)).toEqual(
    chats.all.map(({ name }) => `/tmp: is a < b & c on ${name}?`),
  );
  expect(chats.all.map((chat) => chat.showing(/You said/).length)).toEqual([1, 1, 1]);
});

test("an alert's buttons work after a restart of the supervisor, and say so once their session or run is gone", async () => {
  const { api } = stack;
  stack.machine.teach('blocked', byPrompt([shell(setStatus('blocked: need the key'))]));
  const { id } = await api.start('blocked');
  const [onDiscord, onSlack, onTelegram] = await chats.show(/blocked: a person is needed[^]*need the key/);
  expect(onSlack.text).toMatch(
    /Node: \s*node-1[^]*Task[^]*Tokens: \s*1,100 \/ 200,000 \(0%\)[^]*Compactions[^]*Duration/,
  );
  expect(Object.keys(onDiscord.buttons)).toEqual(['Resume', 'Restart', 'Kill', 'Dashboard', 'Workflow']);
  expect(onDiscord.buttons.Dashboard).toBe(`https://hal.example.com/swarm/runs/${id}`);

  await stack.supervisor.stop('SIGKILL');
  await stack.startSupervisor();
  await api.until('the chats', async () =>
    (await api.call('POST', '/channels/test')).body.items.every(({ ok }) => ok),
  );

  await chats.telegram.press(onTelegram, 'Resume');
  await api.logged(id, 'run.waiting', 2);
  expect((await chats.telegram.press(onTelegram, 'Resume', 'operator')).text).toContain(
    'has pressed it already',
  );

  await chats.slack.press(onSlack, 'Restart');
  await api.logged(id, 'session.created', 2);
  await api.reaches(id, 'waiting');
  expect((await chats.discord.press(onDiscord, 'Kill')).text).toMatch(
    /stale: run \w+ has gone on to another session[^]*Nothing was done/,
  );

  const fresh = await api.until(
    'the next alert',
    () => chats.discord.showing(/blocked: a person is needed/)[2],
  );
  expect((await chats.discord.press(fresh, 'Kill', 'stranger')).buttons).toEqual({});
  const question = await chats.discord.press(fresh, 'Kill');
  expect(await api.run(id)).toMatchObject({ state: 'waiting' });
  await chats.discord.press(question, 'Yes, kill');
  expect(await api.run(id)).toMatchObject({ state: 'killed', detail: expect.stringContaining('discord:') });

  const next = await api.start('blocked');
  expect((await chats.discord.press(fresh, 'Restart')).text).toContain(`run ${id} has ended`);
  expect(await api.eventTypes(next.id, /handover/)).toEqual([]);
});
