import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { packageFile } from '../../platform/paths.js';
import { statusCommand } from '../../protocol/commands/index.js';
import { Api } from '../support/api.js';
import { type Chats, startChats } from '../support/chats/index.js';
import { startWebhook } from '../support/chats/webhook.js';
import { FakeNode } from '../support/fake-node.js';
import { byPrompt, COMMIT, REPORT_DONE, shell } from '../support/model.js';
import { TestNode } from '../support/nodes.js';
import { QUICK, Stack, TOKEN } from '../support/stack.js';

let stack: Stack;
let chats: Chats;
let config: object;
const dependencies = { lib: { depends_on: ['app'] } };

const PROJECTS = {
  app: {},
  lib: {},
  'red-app': { permissions: [{ tool: 'bash', pattern: 'touch *', action: 'ask' }] },
  idle: {},
  '$(touch pwned) x': {},
};

beforeAll(async () => {
  chats = await startChats();
  const { ids } = chats.discord.fake;
  const discord = {
    ...chats.discord.config(),
    operators: [],
    channels: { alerts: ids.otherChannel, red: ids.channel },
  };
  config = {
    channels: { discord },
    teams: { red: { projects: ['red-*'], channels: ['discord#red'], operators: [ids.role] } },
  };
  stack = await Stack.start({ projects: PROJECTS, config });
  await chats.discord.fake.waitForCommands({ timeoutMs: 60_000 });
  for (const project of ['app', 'lib'])
    stack.machine.teach(project, byPrompt([shell(`date +%N > work; ${COMMIT}`), REPORT_DONE]));
});
afterAll(async () => {
  await stack.destroy();
  await chats.close();
});

const halctl = (...args: string[]) => stack.halctl(...args).finished();

test("a team's channel hears, shows and touches only that team, whoever writes there", async () => {
  const { api, machine } = stack;
  const { discord } = chats;
  const inRed = () => discord.messages().filter(({ channel }) => channel === discord.fake.ids.channel);
  machine.teach('red-app', byPrompt([shell('touch it'), REPORT_DONE]));

  await api.reaches((await api.start('app')).id, 'done');
  const foreign = await discord.shows(/^\W*app: run done/);
  const own = await api.start('red-app');
  const asked = await api.until('the ask', () =>
    inRed().find(({ text }) => text.includes('needs a decision')),
  );

  expect((await discord.press(asked, 'Approve', 'stranger')).text).toContain('teams.red.operators');
  expect((await discord.press(foreign, 'Diff', 'operator')).text).toContain(
    'There is no project, run or session',
  );
  await discord.press(asked, 'Approve', 'operator');
  await api.reaches(own.id, 'done');

  const status = await discord.give(statusCommand, {}, 'admin');
  expect(status.text).toContain(own.id);
  expect(
    (await discord.fake.autocomplete('start', { project: '' }, 'project')).map(({ value }) => value),
  ).toEqual(['red-app']);
  await api.until('the outcome', () => inRed().some(({ text }) => text.includes('red-app: run done')));
  expect([status, ...inRed()].filter(({ text }) => /(?<!red-)\bapp\b/.test(text))).toEqual([]);
  expect((await api.call('GET', '/audit?command=approve')).body.items).toMatchObject([
    { surface: 'discord', team: 'red', outcome: 'ok' },
    { surface: 'discord', team: 'red', outcome: 'forbidden' },
  ]);
});

test('a reload takes up routes, dependencies and a policy, and a bad file leaves them in force', async () => {
  const { api, machine } = stack;
  const changed = {
    ...config,
    routes: ['discord#alerts', 'discord#red'].map((target) => ({ match: 'custom.hello', target })),
    dependencies,
  };
  const patient = { ...QUICK, resume_on_idle: { idle_threshold_minutes: 600 } };
  stack.supervisorConfig({ config: { ...changed, auto_intervention: patient, retention_days: 7 } });
  expect((await halctl('reload')).stdout).toMatch(
    /In force now: auto_intervention, dependencies, routes\.\s+Restart .*: retention_days/,
  );

  await api.until('lib to be done', async () => (await api.status('lib')).runs[0]?.state === 'done');
  machine.teach('idle', byPrompt([], [REPORT_DONE]));
  const { id } = await api.start('idle');
  await api.logged(id, 'session.idle');

  machine.write('supervisor.config.json', '{ "server": { "auth_token": "x" }, "ruotes": [] }');
  expect(await halctl('reload')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/old settings stay in force[^]*:1: ruotes/),
  });
  stack.supervisor.signal('SIGHUP');
  await stack.supervisor.says(/"level":"error".*old settings stay in force/);
  expect((await api.status()).alerts).toMatchObject([{ cause: 'config' }]);
  await halctl('emit', 'custom.hello', 'Still routed');
  expect((await chats.discord.shows(/Still routed/)).channel).toBe(chats.discord.fake.ids.otherChannel);
  expect((await api.run(id)).state).toBe('working');

  stack.supervisorConfig({ config: changed });
  stack.supervisor.signal('SIGHUP');
  await api.reaches(id, 'done');
  expect((await api.status()).alerts).toEqual([]);
  expect(chats.discord.showing(/Still routed/)).toHaveLength(1);
  expect((await halctl('audit', '--command', 'reload')).stdout).toMatch(
    /SIGHUP +signal +reload +ok[^]*bad_config[^]*admin +halctl +reload +ok/,
  );
});

test('metrics count what has happened, and log lines carry the ids of runs and nodes', async () => {
  const { api } = stack;
  const metrics = await (
    await fetch(`${api.url}/metrics`, { headers: { authorization: `Bearer ${TOKEN}` } })
  ).text();
  for (const line of [
    'hal_ready 1',
    'hal_nodes{status="online"} 1',
    'hal_runs{state="working"} 0',
    'hal_events_total{type="run.done"} 4',
    'hal_commands_total{command="reload",surface="signal",outcome="ok"} 1',
  ])
    expect(metrics.split('\n')).toContain(line);
  expect(metrics).toContain(`hal_spend_today_usd ${(await api.call('GET', '/cost')).body.estimatedUsd}\n`);

  const ids = { runId: (await api.status('lib')).runs[0]?.id, nodeId: (await api.nodes())[0]?.id };
  const linesOf = (log: string) =>
    log
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  expect(linesOf(stack.supervisor.stderr)).toContainEqual(
    expect.objectContaining({ ...ids, msg: 'run.done' }),
  );
  expect(linesOf(stack.agent.stderr)).toContainEqual(
    expect.objectContaining({ ...ids, msg: 'session.create' }),
  );
});

/** Each prints what its shell offers after `halctl` and the arguments. zsh's two builtins work only at a prompt. */
const COMPLETERS = {
  bash: (words: string[]) => [
    '-c',
    `source <(halctl completion bash); COMP_WORDS=(halctl "$@"); COMP_CWORD=$#; _halctl; printf '%s\\n' "\${COMPREPLY[@]}"`,
    'bash',
    ...words,
  ],
  zsh: (words: string[]) => [
    '-fc',
    'compdef() {}; compadd() { print -rl -- ${(P)2} }; source <(halctl completion zsh); words=(halctl "$@"); CURRENT=$#words; _halctl',
    'zsh',
    ...words,
  ],
  fish: (words: string[]) => [
    '--no-config',
    '-c',
    'halctl completion fish | source; complete -C "halctl $argv"',
    '--',
    ...words,
  ],
};

test.each([
  ['bash', String.raw`\$\(touch\ pwned\)\ x`],
  ['zsh', '$(touch pwned) x'],
  ['fish', '$(touch pwned) x'],
] as const)(
  '%s completes commands, flags and projects, and runs nothing that a name holds',
  async (executable, odd) => {
    const { machine } = stack;
    machine.write(
      'bin/halctl',
      `#!/bin/sh\nexec '${process.execPath}' '${packageFile('dist/halctl.js')}' "$@"\n`,
      0o755,
    );
    const env = {
      PATH: `${machine.path('bin')}:${machine.env.PATH}`,
      HAL_URL: stack.api.url,
      HAL_TOKEN: TOKEN,
    };
    const complete = async (...words: string[]) => {
      const { stdout } = await machine.launch({ executable }, COMPLETERS[executable](words), env).finished();
      return stdout.trim().split('\n').toSorted();
    };

    expect(await complete('node', 'upg')).toEqual(['upgrade', 'upgrades']);
    expect(await complete('start', 'app', '--wo')).toEqual(['--worktree']);
    expect(await complete('cost', '--by', 'pro')).toEqual(['project', 'provider']);
    expect(await complete('start', '')).toEqual([odd, 'app', 'idle', 'lib', 'red-app']);
    expect(readdirSync(machine.root)).not.toContain('pwned');
  },
);

test('doctor names each fault with its fix, and exits 1', async () => {
  const { api, machine } = stack;
  const { token } = (await api.call('POST', '/tokens', { name: 'farm', access: 'node' })).body;
  const clock = {
    NODE_OPTIONS: `--import=${packageFile('test/fixtures/shifted-clock.mjs')}`,
    CLOCK_BEGINS_AT: new Date(Date.now() - 600_000).toISOString(),
  };
  const late = new TestNode(stack, 'late', [], { auth_token: token, opencode_bin: '/bin/false' });
  await late.start(clock);
  await (await FakeNode.connect(new Api(api.url, token))).hello('newer').receives('welcome');
  await api.until('the harness to fail', async () => (await api.nodes())[0]?.status === 'degraded');
  stack.supervisorConfig({
    config: { ...config, dependencies },
    projects: { ...PROJECTS, lib: { model: 'anthropic/claude' } },
  });
  await halctl('reload');

  const { status, stdout } = await halctl('doctor');
  expect(status).toBe(1);
  for (const fault of [
    /FAIL tokens farm: It is shared by late, newer.*\n +Fix: .*token create/,
    /NOTE tokens server.auth_token: It is shared with node-1/,
    /FAIL harness late: opencode cannot start/,
    /FAIL clock late: It is 6\d\d seconds behind.*\n +Fix: .*NTP/,
    /FAIL version newer: Its agent is 9.0.0.*\n +Fix: Upgrade the supervisor/,
    /FAIL providers node-1: lib is to use anthropic\/claude.*\n +Fix: .*sign its user in/,
    /In order: temporal, channels, transport/,
  ])
    expect(stdout).toMatch(fault);

  await late.agent.stop();
  machine.write('late/data/node.json', JSON.stringify({ format: 1, nodeId: (await api.nodes()).at(-1)?.id }));
  await late.start();
  expect(late.agent.stderr).toMatch(
    /has the id of a node that connects with another token[^]*delete the data folder/,
  );
});

test('retention prunes old events and snapshots, and keeps the cost, the milestone, the audit trail and a live run', async () => {
  const { api, machine } = stack;
  const snapshots = () =>
    machine.repository('lib').git('for-each-ref', '--format=%(objectname)', 'refs/hal/runs').split('\n');
  const kept = async () =>
    Promise.all(
      ['/cost?by=run', '/dependencies', '/runs?project=lib'].map(
        async (path) => (await api.call('GET', path)).body,
      ),
    );
  await api.call('POST', '/fleet/halt');
  const live = await api.start('idle');
  const [done] = (await api.status('lib')).runs;
  const [{ rows }, graph, runs] = await kept();
  expect(snapshots()).not.toEqual([done?.commit]);

  await stack.supervisor.stop();
  await stack.startSupervisor({
    config: { ...config, dependencies, retention_days: 1 / 86_400 },
  });
  await api.until('the events to go', async () => (await api.events({ run: done?.id ?? '' })).length === 0);
  await api.until('the snapshots to go', () => snapshots().length === 1);

  expect(snapshots()).toEqual([done?.commit]);
  expect(await kept()).toMatchObject([{ rows }, graph, runs]);
  expect(await api.eventTypes(live.id)).toContain('run.started');
  expect((await api.call('GET', '/audit?command=approve')).body.items).toHaveLength(2);
  expect((await api.call('GET', `/sessions/${done?.id}/diff`)).body.error.hint).toContain('retention_days');
});

test("under `halctl up`, no log, database, workflow history or session's environment holds a configured secret", async () => {
  const { machine, ports } = stack;
  await stack.agent.stop();
  await stack.supervisor.stop();
  const hook = await startWebhook();
  hook.status = 500;

  // No name says that it is a secret, so only the config can tell.
  const secrets = {
    ONE: 'the-token-of-the-server-0123456789',
    TWO: chats.discord.fake.token,
    THREE: chats.slack.fake.botToken,
    FOUR: chats.slack.fake.appToken,
    FIVE: '12345:a-telegram-token-that-is-refused',
    SIX: 'the-key-that-signs-webhooks',
    SEVEN: 'a-path-that-only-n8n-knows',
    EIGHT: 'a-path-that-only-the-monitor-knows',
    NINE: 'an-admin-key-for-the-bills',
  };
  const file = machine.writeJson('up.config.json', {
    server: { port: ports.http, auth_token: '${ONE}' },
    temporal: { port: ports.temporal, ui_port: ports.ui },
    ping_url: `${hook.url}/\${EIGHT}`,
    cost: { providers: { anthropic: { admin_api_key: '${NINE}', base_url: hook.url } } },
    channels: {
      discord: { ...chats.discord.config(), bot_token: '${TWO}' },
      slack: { ...chats.slack.config(), bot_token: '${THREE}', app_token: '${FOUR}' },
      telegram: { ...chats.telegram.config(), bot_token: '${FIVE}' },
      n8n: { webhook_url: `${hook.url}/\${SEVEN}`, secret: '${SIX}' },
    },
  });
  const env = {
    ...secrets,
    HARMLESS: 'this-one-is-passed-on',
    HAL_HOME: machine.path('up'),
    HAL_LOG_LEVEL: 'debug',
  };
  const up = machine.launch('halctl', ['up', '--config', file, machine.repository('scanned').directory], env);
  await up.says(/Dashboard/);

  const api = new Api(stack.api.url, secrets.ONE);
  machine.teach('scanned', byPrompt([shell(`env > ${machine.path('session.env')}; env`), REPORT_DONE]));
  const { id, workflowId } = await api.start('scanned', { verify: `env > ${machine.path('job.env')}; env` });
  await api.reaches(id, 'done');
  await api.call('DELETE', `/tokens/${secrets.ONE}`);
  const answers = [
    await api.call('POST', '/channels/test'),
    await api.call('GET', '/doctor'),
    await api.call('GET', '/audit'),
  ];
  await api.until('the failures', async () => (await api.status()).alerts.length >= 3);
  const history = await stack.withTemporal((client) => client.workflow.getHandle(workflowId).fetchHistory());
  await up.stop();
  hook.close();

  const files = readdirSync(machine.path('up'), { recursive: true, encoding: 'utf8' })
    .map((name) => join(machine.path('up'), name))
    // halctl's own login is where the token belongs.
    .filter((path) => statSync(path).isFile() && !path.endsWith('login.json'));
  expect(files.map((path) => path.slice(machine.root.length))).toEqual(
    expect.arrayContaining(['/up/up/up.log', '/up/supervisor/hal.db', '/up/supervisor/temporal/temporal.db']),
  );
  const payloads = JSON.stringify(history, (key, value) =>
    key === 'data' && typeof value === 'string' ? Buffer.from(value, 'base64').toString() : value,
  );
  const places = {
    ...Object.fromEntries(
      [...files, machine.path('session.env'), machine.path('job.env')].map((path) => [
        path,
        readFileSync(path, 'latin1'),
      ]),
    ),
    payloads,
    output: up.output,
    answers: JSON.stringify(answers),
  };
  expect(places[machine.path('session.env')]).toContain(env.HARMLESS);
  expect(payloads).toContain(id);

  const found = Object.entries(places).flatMap(([place, content]) =>
    Object.entries(secrets).flatMap(([name, secret]) =>
      content.includes(secret) ? `${name} in ${place}` : [],
    ),
  );
  expect(found).toEqual([]);
});
