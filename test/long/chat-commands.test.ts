import { dirname } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import {
  CATALOGUE,
  type Input,
  roleAddCommand,
  statusCommand,
  transcriptCommand,
} from '../../protocol/commands/index.js';
import { Plan } from '../../protocol/records/plans.js';
import { ANONYMOUS } from '../fakes/telegram/chats.js';
import { type Chats, startChats } from '../support/chats/index.js';
import { FakeNode } from '../support/fake-node.js';
import { awaitFile, byCall, REPORT_DONE, shell } from '../support/model.js';
import { remoteOf, TestNode } from '../support/nodes.js';
import { Stack } from '../support/stack.js';

const NAMES = ['discord', 'slack', 'telegram'] as const;
const IN_CHAT = CATALOGUE.filter(({ usage, secret }) => usage && !secret);

let stack: Stack;
let chats: Chats;
let node: TestNode;

beforeAll(async () => {
  chats = await startChats();
  const guarded = { permissions: [{ tool: 'bash', pattern: 'touch *', action: 'ask' }] };
  stack = await Stack.prepare({
    projects: Object.fromEntries(NAMES.map((name) => [name, guarded])),
    config: { channels: chats.config(), routes: [], auto_intervention: { handover: { max_wait_sec: 0.1 } } },
  });
  const needy = (name: string) => ({ tools: [`no-${name}`], install: { [`no-${name}`]: 'true' } });
  stack.machine.writeJson('env-manifest.json', {
    projects: Object.fromEntries(
      NAMES.flatMap((name) => [
        [name, { git: { remote: remoteOf(stack, name).directory } }],
        [`bare-${name}`, needy(name)],
      ]),
    ),
  });
  node = new TestNode(
    stack,
    'solo',
    NAMES.flatMap((name) => [name, `bare-${name}`]),
  );
  await Promise.all([stack.startSupervisor(), node.start(), chats.connected()]);
});
afterEach(() => chats.expectNoRejection());
afterAll(async () => {
  await stack.destroy();
  await chats.close();
});

type Row = [command: string, input: Input | (() => Promise<Input>), answer: RegExp];

/** One story, so that each command has something real to act on. */
function tableFor(project: string): Row[] {
  const { api, machine } = stack;
  const target = { target: project };
  const pending =
    (subject: string, more: Input = {}) =>
    async () => ({ id: (await api.asked(subject)).id, ...more });
  const once = (state: string) => async () => {
    await api.until(state, async () => (await api.status(project)).runs[0]?.state === state);
    return target;
  };
  const plan = { id: '' };
  const spare = `spare-${project}`;

  const question = { question: `Which, ${project}?`, header: 'Choice', options: [] };
  machine.teach(
    project,
    byCall(
      shell(`touch yes-${project}`),
      shell(`touch no-${project}`),
      { tool: 'question', args: { questions: [question] } },
      REPORT_DONE,
    ),
  );
  async function startWaiting() {
    machine.teach(project, ({ lastUserText }) =>
      lastUserText.startsWith('It is time') ? { text: 'Bye.' } : shell(awaitFile('never')),
    );
    const { id } = await api.start(project);
    // A session is busy a moment before the run points at it.
    await api.until('its session', async () => (await api.run(id)).sessionId);
    return target;
  }
  async function postPlan() {
    const tasks = [{ id: 'only', prompt: 'Wait.' }];
    return Object.assign(plan, {
      id: (await api.read(Plan, 'POST', '/plans', { project: `bare-${project}`, tasks })).id,
    });
  }
  const pack = dirname(machine.write('pack/proofreader.md', '---\nedit: false\n---\nRead.'));
  async function installPack() {
    const choices = { source: pack, name: project };
    const { pin } = (await api.call('POST', '/roles', choices)).body;
    await api.call('POST', '/roles', { ...choices, confirm: pin });
    return { pack: project };
  }
  async function join() {
    await (await FakeNode.connect(api)).hello(spare).receives('welcome');
    return { node: spare };
  }

  return [
    [
      'start',
      { project, goal: "Don't stop, it's *easy*", verify: `test -e yes-${project}` },
      /Don't stop, it's \*easy\*[^]*test -e yes/,
    ],
    [
      'approvals',
      async () => api.asked(`bash: touch yes-${project}`).then(() => ({})),
      new RegExp(`touch yes-${project}`),
    ],
    ['approve', pending(`bash: touch yes-${project}`), new RegExp(`approved by .*${project}:`)],
    ['deny', pending(`bash: touch no-${project}`, { reason: 'Not that one, please' }), /denied by/],
    ['answer', pending(question.question, { text: 'The second one' }), /answered by/],
    ['status', once('done'), /done[^]*Compactions/],
    ['runs', { project, limit: 5 }, /done.*Don't stop/],
    ['summary', { since: '1h' }, /runs? since/],
    ['cost', { period: 'week', by: 'project' }, new RegExp(`Estimated[^]*${project} · [\\d.]+K · \\$`)],
    ['logs', { project, tail: 3, type: 'run.done' }, /run\.done · verified/],
    ['transcript', target, /Not that one, please|Don't stop/],
    ['checks', target, /verify[^]*exited with status 0/],
    ['report', target, /## Run \w+ on[^]*done, verified/],
    ['memory add', { project, text: 'The 로그인 needs *Redis*' }, /The 로그인 needs \*Redis\*/],
    ['memory search', { project, q: '로그인' }, /needs \*Redis\*/],
    [
      'memory forget',
      async () => ({ id: (await api.call('GET', `/memory?project=${project}`)).body.items[0].id }),
      /Forgotten/,
    ],
    ['secret allow', { project, fingerprint: '0123456789ab', reason: 'Invented' }, /allowed by .*Invented/],
    ['secret list', { project }, /0123456789ab/],
    ['secret revoke', { project, fingerprint: '0123456789ab' }, /not allowed/],
    ['diff', target, new RegExp(`yes-${project}`)],
    ['publish', { project }, /is refs\/hal\/milestones/],
    ['deps', {}, /depends on another/],
    ['adopt', { target: 'nothing' }, /no .*session.* "nothing"|no project/],
    ['pause', startWaiting, /paused/],
    ['resume', target, /working/],
    ['inject', { ...target, message: 'Use --force, and "quotes"' }, /Run \w+ on/],
    ['restart', target, /Run \w+ on/],
    ['halt', {}, /is halted/],
    ['release', {}, /is released/],
    ['kill', target, /killed/],
    ['plan show', postPlan, /running, 0 of 1 done/],
    ['plan cancel', plan, /cancelled/],
    ['plan retry', plan, /running/],
    ['plan list', {}, /running/],
    ['env status', { node: 'solo', project: `bare-${project}` }, /missing/],
    ['env check', { node: 'solo', project: `bare-${project}` }, new RegExp(`no-${project}`)],
    ['approve provision', { node: 'solo', package: `no-${project}` }, /approved by/],
    ['env drift', { project }, /drift|differ/i],
    ['env provision', { node: 'solo', project, dryRun: true }, /Nothing to change/],
    ['env manifest', {}, /Revision 1/i],
    ['env history', {}, /Revision/],
    ['agent-md show', { project }, new RegExp(`# ${project}`)],
    ['agent-md diff', { project }, /solo/],
    ['agent-md sync', { project }, /Nothing to change/],
    ['role add', { source: pack, name: project }, /Not yet installed[^]*proofreader/],
    ['role list', { project }, /coordinator[^]*validator/],
    ['role show', { name: 'builder' }, /^(?=[^]*any file)[^]*You make the change/],
    ['role remove', installPack, /is removed/],
    ['node drain', join, /takes no new runs/],
    ['nodes', {}, new RegExp(`solo[^]*${spare}`)],
    ['node remove', { node: spare }, /is removed/],
    [
      'token list',
      async () => api.call('POST', '/tokens', { name: spare, access: 'viewer' }).then(() => ({})),
      new RegExp(spare),
    ],
    ['token revoke', { id: spare }, /revoked/i],
    ['node upgrade', { node: 'solo' }, /Upgrade \w+ to/],
    ['node upgrades', {}, /solo/],
    ['audit', { command: 'token revoke' }, new RegExp(`${project}:.*token revoke`)],
    ['backup', {}, /The backup is .*db\.gz/],
    ['doctor', {}, /In order: temporal/],
    ['reload', {}, /No setting that a reload takes up has changed/],
    ['emit', { type: 'custom.hello', message: 'Hello there', project }, /custom\.hello is event \d+/],
    ['channels test', { channel: project }, /Commands and buttons arrive[^]*Delivered/],
  ];
}

describe.each(NAMES)('on %s', (name) => {
  test('every command of the catalogue works', async () => {
    const table = tableFor(name);
    expect(table.map(([command]) => command).toSorted()).toEqual(
      IN_CHAT.map((command) => command.name).toSorted(),
    );

    const wrong: string[] = [];
    for (const [commandName, input, answer] of table) {
      const [command = statusCommand] = IN_CHAT.filter((candidate) => candidate.name === commandName);
      const { text } = await chats[name].give(command, typeof input === 'function' ? await input() : input);
      if (!answer.test(text)) wrong.push(`${commandName}: ${text}`);
    }
    expect(wrong).toEqual([]);

    const read = stack.machine
      .calls(name)
      .map(({ lastToolResult }) => lastToolResult)
      .join();
    expect(read).toMatch(/Not that one, please[^]*The second one/);
  });

  test('a pack is installed by its button', async () => {
    const source = dirname(stack.machine.write('buttons/editor.md', '---\nedit: false\n---\nRead.'));
    const shown = await chats[name].give(roleAddCommand, { source, name: `by-${name}` });
    expect((await chats[name].press(shown, 'Install')).text).toContain(`Installed: the pack by-${name}`);
  });

  test('a stranger may look, may change nothing, and is told which key to set', async () => {
    const chat = chats[name];
    expect((await chat.give(statusCommand, { target: name }, 'stranger')).text).toContain('killed');

    for (const [commandName, who, key] of [
      ['halt', 'stranger', 'operators'],
      ['token list', 'operator', 'admins'],
    ] as const) {
      const [command = statusCommand] = IN_CHAT.filter((candidate) => candidate.name === commandName);
      expect((await chat.give(command, {}, who)).text).toMatch(
        new RegExp(`needs \\w+ access[^]*your id \\w+.* channels\\.${name}\\.${key}`),
      );
    }
    expect((await stack.api.status()).alerts).toEqual([]);
  });
});

test('a command is acknowledged at once while its node is slow, and holds up no other', async () => {
  node.agent.signal('SIGSTOP');
  let answered = 0;
  const slow = chats.all.map((chat) =>
    chat.give(transcriptCommand, { target: 'discord' }).finally(() => answered++),
  );
  await Promise.all(chats.all.map((chat) => chat.give(statusCommand, { target: 'slack' })));
  expect(answered).toBe(0);

  // The fakes refuse an acknowledgement after three seconds, and the node is given eight.
  const answers = await Promise.all(slow).finally(() => node.agent.signal('SIGCONT'));
  for (const { text } of answers) expect(text).toMatch(/solo.*(answer|time)/);
});

test('Discord suggests projects, nodes and approvals, and registers no command that shows a secret', async () => {
  const { fake } = chats.discord;
  const values = async (...query: Parameters<typeof fake.autocomplete>) =>
    (await fake.autocomplete(...query)).map(({ value }) => value);

  expect(await values('start', { project: 'SLA' }, 'project')).toEqual(['bare-slack', 'slack']);
  expect(await values('env check', { node: '' }, 'node')).toEqual(['solo']);
  expect(await values('plan show', { id: '' }, 'id')).toHaveLength(3);
  await expect(fake.command('token create', {})).rejects.toThrow('subcommands');
});

test('a typed command that is wrong gets the cause and the fix', async () => {
  const { slack, telegram } = chats;
  expect((await slack.type('stauts')).text).toMatch(/no command "stauts"[^]*Did you mean "status"/);
  expect((await slack.type('token create kim --access admin')).text).toContain(
    'There are: token list, token revoke',
  );
  expect((await slack.type('inject slack')).text).toMatch(
    /message: is required[^]*Usage: inject TARGET MESSAGE/,
  );
  expect((await slack.type('kill slak')).text).toContain('Did you mean "slack"');
  expect((await slack.type('')).text).toContain('/hal agent-md diff');
  expect((await telegram.type('/start')).text).toContain('/agent_md_diff');
  expect((await telegram.type('/agent-md show telegram')).text).toContain('# telegram');
});

test('on Telegram, somebody outside the configured chats sees nothing but their id', async () => {
  expect((await chats.telegram.type('/status', 'stranger', 1003)).text).toMatch(
    /^🔴 This chat is not one of Hal's[^]*1003.*channels.telegram.operators/,
  );
  expect((await chats.telegram.type('/id', 'stranger', 1003)).text).toContain('Your id is 1003');
  expect((await chats.telegram.fake.command('/id', { user: ANONYMOUS, chat: -42 })).text).toContain(
    'Write as yourself',
  );
  expect((await chats.telegram.type('/nodes', 'operator', 1002)).text).toContain('solo');
});

test('a thousand sessions are paged within the limits of each chat', async () => {
  const crowd = (await FakeNode.connect(stack.api)).hello('crowd');
  const at = new Date().toISOString();
  const items = Array.from({ length: 1000 }, (_, index) => ({
    seq: index + 1,
    at,
    type: 'session.found',
    project: 'simulated',
    sessionId: `crowd-${index}`,
    data: { title: '*_<&>`@channel '.repeat(20), updatedAt: at, attach: null },
  }));
  crowd.send({ type: 'events', stream: 's', items });
  await crowd.receives('ack');

  for (const chat of chats.all) {
    const first = await chat.give(statusCommand);
    const second = await chat.press(first, 'More');
    const third = await chat.press(second, 'More');
    const numbers = [first, second, third].flatMap(({ text }) =>
      [...text.matchAll(/crowd-(\d+)/g)].map(([, number]) => Number(number)),
    );
    expect(numbers).toEqual([...Array(Math.max(numbers.length, 8)).keys()]);
    expect(third).toMatchObject({ text: expect.stringMatching(/3 of \d{3}/), notifies: [] });
  }
});
