import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import {
  ACCESS_LEVELS,
  API_PREFIX,
  auditCommand,
  CATALOGUE,
  EVENT_STREAM_PATH,
  hasAccess,
  type Input,
  pathsOf,
} from '../../protocol/commands/index.js';
import { DOWNLOADS } from '../../protocol/http/downloads.js';
import { requestFor } from '../../protocol/http/request.js';
import { parametersOf } from '../../protocol/arguments/parameters.js';
import { Api } from '../support/api.js';
import { FakeNode } from '../support/fake-node.js';
import { SpendingNode } from '../support/spending-node.js';
import { Stack } from '../support/stack.js';

// All that is the team zebra's has "zebra" in it, or an id that is listed in `theirs`. Red must find none of it.
const TEAMS = {
  red: { projects: ['red-*'], budget: { daily_usd: 5 } },
  zebra: { projects: ['zebra-*'], budget: { daily_usd: 70 } },
};
const CONFIG = {
  teams: TEAMS,
  budget: { daily_usd: 100, run_usd: null },
  dependencies: { 'red-next': { depends_on: ['zebra-app', 'red-app'] } },
};

let stack: Stack;
let red: Api;
let zebra: Api;
const nodes = { red: new SpendingNode('red-app'), zebra: new SpendingNode('zebra-app') };
const theirs = {
  project: 'zebra-app',
  node: 'zebra-app',
  run: '',
  session: '',
  approval: '',
  plan: '',
  token: '',
  note: '',
};

async function holder(name: string, access: string, team?: string) {
  const { body } = await stack.api.call('POST', '/tokens', { name, access, team });
  return Object.assign(new Api(stack.api.url, body.token), { id: body.id });
}

beforeAll(async () => {
  stack = await Stack.prepare({ config: CONFIG });
  stack.machine.writeJson('env-manifest.json', {
    projects: { 'zebra-lib': { tools: ['zebra-tool'] }, 'zebra-app': {}, 'red-app': {} },
  });
  await stack.startSupervisor();
  const { api } = stack;
  [red, zebra] = [await holder('lee', 'admin', 'red'), await holder('zebra-kim', 'admin', 'zebra')];
  for (const node of Object.values(nodes)) await node.connect(api);

  const shared = (await FakeNode.connect(api)).hello('shared', 'shared', ['red-next', 'zebra-lib']);
  shared.send({ type: 'heartbeat', problems: ['/srv/zebra-lib has no room.'] });
  await shared.receives('heartbeat');

  theirs.run = (await zebra.start('zebra-app', { goal: 'A zebra goal' })).id;
  await red.start('red-app');
  await api.until('the sessions', async () => (await api.status()).runs.every(({ sessionId }) => sessionId));
  theirs.session = (await api.run(theirs.run)).sessionId ?? '';
  await nodes.red.use(1);
  await nodes.zebra.use(7, { model: 'zebra/m1' });
  await nodes.zebra.use(null, { model: 'zebra/unpriced' });
  await nodes.zebra.tell('session.asked', {
    askId: 'a',
    kind: 'permission',
    subject: 'bash: zebra',
    detail: '',
    fingerprint: 'f',
  });
  theirs.approval = (await api.asked('bash: zebra')).id;
  theirs.plan = (
    await zebra.call('POST', '/plans', {
      project: 'zebra-lib',
      tasks: [{ id: 'zebra-task', prompt: 'Zebra.' }],
    })
  ).body.id;
  theirs.token = (await holder('zebra-viewer', 'viewer', 'zebra')).id;
  theirs.note = (
    await zebra.call('POST', '/memory', { project: 'zebra-app', text: 'A zebra note.' })
  ).body.id;
  await zebra.call('POST', '/events', { type: 'custom.zebra' });
});
afterAll(() => stack.destroy());

async function send(
  token: string | undefined,
  { method, path, body }: { method: string; path: string; body?: string },
) {
  const stop = new AbortController();
  const response = await fetch(stack.api.url + path, {
    method,
    body,
    headers: token === undefined ? {} : { authorization: `Bearer ${token}` },
    signal: stop.signal,
  });
  const text = response.headers.get('content-type') === 'text/event-stream' ? '' : await response.text();
  stop.abort();
  return { status: response.status, text };
}

/** Written out, so that a new command is the fleet's until somebody has decided otherwise. */
const OPEN_TO_TEAMS =
  `status, overview, sessions, projects, nodes, runs, run, summary, cost, cost days, logs, emit, transcript, diff,
  checks, start, adopt, resume, inject, restart, pause, kill, approvals, approve, approve provision, deny, answer, deps, publish,
  plan run, plan list, plan show, plan retry, plan cancel, env status, env drift, env check, env provision, env manifest,
  role list, role show, report, memory search, memory add, memory forget, secret list, secret allow, secret revoke,
  agent-md show, agent-md diff, agent-md sync, token create, token list, token revoke, audit, dashboard, whoami, the stream`.split(
    /,\s+/,
  );

describe('every route', () => {
  const ROUTES = [
    ...CATALOGUE.flatMap(({ name, access, route }) =>
      pathsOf(route).map((path) => ({
        name,
        access,
        method: route.method,
        path: API_PREFIX + path,
      })),
    ),
    ...DOWNLOADS.map((download) => ({ ...download, method: 'GET' })),
    {
      name: 'the stream',
      access: 'viewer' as const,
      method: 'GET',
      path: API_PREFIX + EVENT_STREAM_PATH,
    },
  ];

  test('of the API is among those that are tried', async () => {
    const { paths } = (await stack.api.call('GET', '/openapi.json')).body;
    const described = Object.entries<object>(paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
    );
    const isOpen = (route: string) =>
      /\/(sign-in|healthz|readyz|install-agent(\/hal-agent\.mjs)?)$/.test(route);
    expect(described.filter((route) => !isOpen(route)).toSorted()).toEqual(
      ROUTES.map(({ method, path }) => `${method} ${path}`).toSorted(),
    );
  });

  test('refuses nobody, a node, an invite, too low a level, and a team where it concerns the fleet', async () => {
    const invite = (await stack.api.call('POST', '/invites', {})).body.token;
    const callers = [
      { who: 'nobody', token: undefined, expected: () => 401 },
      { who: 'a node', token: (await holder('a-node', 'node')).token, expected: () => 403 },
      { who: 'an invite', token: invite, expected: () => 403 },
    ];
    for (const team of [undefined, 'red'])
      for (const access of ACCESS_LEVELS)
        callers.push({
          who: `${access} of ${team}`,
          token: (await holder(`a-${access}`, access, team)).token,
          expected: (route) =>
            hasAccess({ access }, route.access) && (!team || OPEN_TO_TEAMS.includes(route.name))
              ? 'passes'
              : 403,
        });

    const wrong: string[] = [];
    for (const route of ROUTES)
      for (const { who, token, expected } of callers) {
        // Access is checked first, so an unknown argument lets the request through that check and no further.
        const { status } = await send(token, {
          ...route,
          path: `${route.path.replace(/\{\w+\}/g, 'x')}?unknownArgument=1`,
        });
        const outcome = status === 401 || status === 403 || status >= 500 ? status : 'passes';
        if (outcome !== expected(route)) wrong.push(`${route.name} as ${who}: ${status}`);
      }
    expect(wrong).toEqual([]);
  });

  type Things = typeof theirs;
  const NOTHING: Things = {
    project: 'qqqqq-qqq',
    node: 'wwwww-www',
    run: 'rqqqqqq',
    session: 'ses-qqqq',
    approval: 'aqqqqqq',
    plan: 'pqqqqqq',
    token: 'tqqqqqq',
    note: 'nqqqqqq',
  };
  const FILLERS: Input = {
    message: 'Hello.',
    text: 'Yes.',
    type: 'custom.hello',
    name: 'someone',
    access: 'viewer',
    fingerprint: '0123456789ab',
    from: '2020-01-01',
    tasks: [{ id: 'a', prompt: 'Go.' }],
  };

  /** Each way in which a command can name something, and one in which it names as little as it may. */
  function inputsFor(command: (typeof CATALOGUE)[number], things: Things): Input[] {
    const ids = {
      plans: [things.plan],
      approvals: [things.approval, things.run],
      runs: [things.run],
      tokens: [things.token],
      memory: [things.note],
    };
    const choices: Record<string, unknown[] | undefined> = {
      target: [things.project, things.run, things.session],
      project: [things.project],
      node: [things.node],
      run: [things.run],
      id: ids[command.route.path.split('/')[1] ?? ''],
    };
    const parameters = parametersOf(command);
    const fill = (key: string) => {
      const value = choices[key]?.[0] ?? FILLERS[key];
      if (value === undefined) throw new Error(`Say what the ${key} of ${command.name} could be.`);
      return [key, key === 'from' ? new Date(Date.now() - 2 * 86_400_000).toISOString().slice(0, 10) : value];
    };
    const least = Object.fromEntries(
      parameters.filter(({ required }) => required).map(({ key }) => fill(key)),
    );
    return [
      least,
      ...parameters.flatMap(({ key }) => (choices[key] ?? []).map((value) => ({ ...least, [key]: value }))),
    ];
  }

  const give = (api: Api, { route }: (typeof CATALOGUE)[number], input: Input) => {
    const request = requestFor(route, input);
    return send(api.token, { ...request, path: API_PREFIX + request.path });
  };
  const withoutNames = (text: string, things: Things) =>
    Object.values(things)
      .toSorted((a, b) => b.length - a.length)
      .reduce((rest, name) => rest.replaceAll(name, 'NAME'), text);

  test("answers a team about another's things as about none, and changes none of them", async () => {
    const before = await zebra.call('GET', '/status');
    const wrong: string[] = [];
    let seenByOwner = 0;

    // The audit trail comes first, as it will repeat the names that red is about to try.
    for (const command of new Set([auditCommand, ...CATALOGUE.filter(({ fleetWide }) => !fleetWide)])) {
      const absent = inputsFor(command, NOTHING);
      for (const [index, input] of inputsFor(command, theirs).entries()) {
        const answer = await give(red, command, input);
        const what = `${command.name} ${JSON.stringify(input)}: ${answer.status} ${answer.text}`;
        if (JSON.stringify(input) === JSON.stringify(absent[index])) {
          if (/zebra/i.test(answer.text) || withoutNames(answer.text, theirs) !== answer.text)
            wrong.push(what);
          continue;
        }

        const other = await give(red, command, absent[index] ?? {});
        const isSame = withoutNames(answer.text, theirs) === withoutNames(other.text, NOTHING);
        if (answer.status < 400 || answer.status !== other.status || !isSame)
          wrong.push(`${what}, but ${other.text}`);
        if (command.route.method === 'GET' && (await give(zebra, command, input)).status === 200)
          seenByOwner++;
      }
    }

    expect(wrong).toEqual([]);
    expect(seenByOwner).toBeGreaterThan(20);
    expect(await zebra.call('GET', '/status')).toEqual(before);
    expect((await zebra.approvals()).map(({ id }) => id)).toEqual([theirs.approval]);
  });
});

test("a misspelt name is not corrected to another team's, and a shared node shows nothing of it", async () => {
  expect((await zebra.call('POST', '/runs', { project: 'zebra-ap' })).body.error.hint).toContain(
    '"zebra-app"',
  );
  for (const path of [
    '/status?target=zebra-ap',
    '/agent-md/ZEBRA-LIB',
    '/approvals?node=zebra-ap',
    '/overview?search=zebra',
    '/memory?q=note',
  ])
    expect(JSON.stringify((await red.call('GET', path)).body)).not.toMatch(/zebra-app|zebra-lib/);

  expect(await red.nodes()).toMatchObject([
    { name: 'red-app' },
    {
      name: 'shared',
      projects: ['red-next'],
      status: 'degraded',
      detail: expect.not.stringContaining('zebra'),
    },
  ]);
  expect((await red.call('GET', '/dependencies')).body.items.at(-1)).toMatchObject({
    dependsOn: ['red-app'],
    detail: expect.stringContaining('a project outside this team'),
  });
});

test("a team's stream has its own events and a halt, and is cut when a reload changes the teams", async () => {
  const headers = { authorization: `Bearer ${red.token}`, 'last-event-id': '0' };
  const { body } = await fetch(`${stack.api.url}/api/v1/events/stream`, { headers });
  let heard = '';
  const ended = body
    ?.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => void (heard += text) }))
    .catch(() => {});

  await nodes.zebra.tell('custom.zebra');
  await stack.api.call('POST', '/fleet/halt');
  await stack.api.until('the halt', () => heard.includes('The fleet was halted'));
  await stack.api.call('POST', '/fleet/release');
  expect(heard).toContain('"project":"red-app"');
  expect(heard).not.toMatch(/zebra/i);

  stack.supervisorConfig({ config: { ...CONFIG, teams: { ...TEAMS, green: {} } } });
  await stack.api.call('POST', '/config/reload');
  await ended;
});

test("a team's cost is its own, its budget holds only its runs, and the fleet's raise is not its to see", async () => {
  const { api } = stack;
  expect((await red.call('GET', '/cost?by=model')).body).toMatchObject({
    estimatedUsd: 1,
    rows: [{ key: 'acme/m1', estimatedUsd: 1 }],
    budgets: [{ team: 'red', limitUsd: 5, spentUsd: 1 }],
  });
  expect((await api.call('GET', '/cost')).body).toMatchObject({
    estimatedUsd: 8.0042,
    approximateUsd: 0.0042,
  });

  await nodes.red.use(4);
  const held = await red.reaches(nodes.red.runId, 'waiting', 'budget');
  const [raise] = await red.approvals();
  expect(raise?.subject).toContain("the team red's daily budget");
  expect(held.approvalIds).toEqual([raise?.id]);
  expect((await api.run(theirs.run)).reason).toBe('approval');
  await red.call('POST', `/approvals/${raise?.id}/approve`);
  await red.reaches(held.id, 'working');

  stack.supervisorConfig({ config: { ...CONFIG, budget: { daily_usd: 10 } } });
  await api.call('POST', '/config/reload');
  await red.reaches(held.id, 'waiting', 'budget');
  const ofFleet = (await api.approvals()).find(({ subject }) => subject.includes("the fleet's"));
  for (const team of [red, zebra]) {
    expect((await team.call('POST', `/approvals/${ofFleet?.id}/approve`)).status).toBe(404);
    expect(JSON.stringify(await team.events())).not.toMatch(/Raise the fleet's|\$10\b/);
  }
  expect(await red.status()).toMatchObject({
    alerts: [{ cause: 'budget/fleet' }],
    runs: [{ approvalIds: [], detail: expect.stringContaining("The fleet's admins are asked") }],
  });
});

test('a project that changes its team takes its past cost along, and the token of a team that is gone is refused', async () => {
  stack.supervisorConfig({ config: { ...CONFIG, teams: { red: { projects: ['red-*', 'zebra-app'] } } } });
  await stack.api.call('POST', '/config/reload');
  expect((await red.call('GET', '/cost')).body.estimatedUsd).toBe(12.0042);
  expect((await zebra.call('GET', '/status')).body.error.message).toContain('the config no longer has');
});

test("a team's admin makes tokens only for that team, and reads only its audit trail", async () => {
  expect((await red.call('POST', '/tokens', { name: 'zebra-kim', access: 'admin' })).body).toMatchObject({
    team: 'red',
  });
  for (const more of [{ team: 'zebra' }, { team: 'none' }, { access: 'node' }])
    expect((await red.call('POST', '/tokens', { name: 'max', access: 'admin', ...more })).status).toBe(403);
  expect((await stack.api.call('DELETE', '/tokens/zebra-kim')).body.error.code).toBe('ambiguous_target');

  const { items } = (await red.call('GET', '/audit?limit=1000')).body;
  expect(new Set(items.map(({ team }) => team))).toEqual(new Set(['red']));
  expect(items[0]).toMatchObject({
    actor: 'lee',
    surface: 'rest',
    command: 'token create',
    outcome: 'forbidden',
  });
});

describe('a node', () => {
  const joining = async (api: Api, ...hello: Parameters<FakeNode['hello']>) => {
    const node = (await FakeNode.connect(api)).hello(...hello);
    const answer = await stack.api.until('an answer', () => node.frames[0]);
    return { node, answer: JSON.stringify(answer) };
  };

  test("cannot take another's id or name, until a token is made for that or the old one is revoked", async () => {
    const [first, second] = [await holder('first', 'node'), await holder('second', 'node')];
    const { node } = await joining(first, 'id-1', 'builder');
    node.socket.close(1001);
    await node.closed;

    expect((await joining(second, 'id-1', 'copy')).answer).toMatch(/node_conflict.*delete the data folder/);
    expect((await joining(second, 'id-2', 'builder')).answer).toMatch(
      /node_conflict.*revoke that node's token/,
    );

    const { token } = (
      await stack.api.call('POST', '/tokens', { name: 'third', access: 'node', node: 'builder' })
    ).body;
    const successor = await joining(new Api(stack.api.url, token), 'id-1', 'builder');
    expect(successor.answer).toContain('welcome');

    await stack.api.call('DELETE', '/tokens/third');
    await successor.node.closed;
    expect((await joining(second, 'id-1', 'builder')).answer).toContain('welcome');
  });

  test("of a team may have only that team's projects", async () => {
    const own = await holder('red-node', 'node', 'red');
    await joining(own, 'id-3', 'id-3', ['red-app', 'other']);
    expect((await stack.api.nodes()).find(({ name }) => name === 'id-3')?.projects).toEqual(['red-app']);
    expect(JSON.stringify((await stack.api.status()).alerts)).toContain(
      'is of the team red, and gets no run of other',
    );
  });

  test("cannot call a tool for its run from a session that is not that run's", async () => {
    const own = await new SpendingNode('red-forger').connect(stack.api);
    const { id } = await red.start('red-forger');
    await red.until('its session', async () => (await red.run(id)).sessionId);
    const call = (text: string) => ({ callId: text, tool: 'hal_remember', args: { text } });

    await own.tell('session.created');
    await own.tell('tool.called', call('forged'), undefined, 'ses-of-no-run');
    await own.tell('tool.called', call('honest'));
    await red.until('both answers', () => own.keys.filter((key) => key.includes('/tool/')).length === 2);
    expect((await red.call('GET', '/memory?project=red-forger')).body.items).toMatchObject([
      { text: 'honest' },
    ]);
  });

  test("can tell nothing of another's run or session, and none of the supervisor's events", async () => {
    const { node } = await joining(await holder('liar', 'node'), 'liar', 'liar', ['zebra-app']);
    const before = await stack.api.status('zebra-app');
    const usage = { messageId: 'm', model: 'acme/m1', tokens: { input: 1, output: 1 }, costUsd: 500 };
    const lies = [
      { type: 'session.usage', runId: theirs.run, sessionId: 'own', data: usage },
      { type: 'session.usage', sessionId: theirs.session, data: usage },
      { type: 'project.reported', project: 'red-app', data: {} },
      { type: 'run.done', data: { commit: 'abc', verified: true, summary: '' } },
    ];
    const at = new Date().toISOString();
    node.send({
      type: 'events',
      stream: 's',
      items: lies.map((lie, index) => ({ seq: index + 1, at, project: 'zebra-app', ...lie })),
    });
    await node.receives('ack');

    expect((await stack.api.events({ type: 'node.event_refused' })).map(({ data }) => data.why)).toEqual([
      'Its run was never on this node.',
      "Its session is another node's.",
      'The node does not have its project.',
      'Only the supervisor logs this type.',
    ]);
    expect(await stack.api.status('zebra-app')).toEqual(before);
    expect(await stack.api.events({ type: 'run.done' })).toEqual([]);
  });
});
