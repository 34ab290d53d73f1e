import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { Client } from '@temporalio/client';
import { msToTs } from '@temporalio/common';
import type { TestWorkflowEnvironment } from '@temporalio/testing';
import { testPort } from '../support/ports.js';
import type { Run } from '../../protocol/records/index.js';
import { SEARCH_ATTRIBUTES } from '../../protocol/temporal/index.js';
import { Authority, type KeyPair } from '../support/certificates.js';
import { byPrompt, REPORT_DONE } from '../support/model.js';
import { Stack } from '../support/stack.js';
import { type GatewayRules, TemporalGateway } from '../support/temporal-gateway.js';
import { startTemporalServer } from '../support/temporal-server.js';

const API_KEY = 'secret-key-that-is-right';
const WRONG_KEY = 'secret-key-that-is-wrong';
const KEYWORD = 2;

let stack: Stack;
let server: TestWorkflowEnvironment;
let gateway: TemporalGateway | undefined;
let authority: Authority;
let identity: KeyPair;

beforeAll(async () => {
  stack = await Stack.prepare({ projects: { app: {} } });
  stack.machine.env.HAL_LOG_LEVEL = 'debug';
  stack.machine.teach('app', byPrompt([REPORT_DONE]));
  authority = new Authority(stack.machine.path('certificates'));
  identity = authority.issue('server', 'DNS:temporal.test');

  server = await startTemporalServer();
  await Promise.all([stack.startSupervisor({ temporal: { address: server.address } }), stack.startAgent()]);
});

afterEach(async () => {
  await stack.supervisor.stop('SIGKILL');
  gateway?.close();
});

afterAll(async () => {
  await stack.destroy();
  await server.teardown();
});

function trust() {
  return { ca: authority.cert, server_name: 'temporal.test' };
}

async function startBehindGateway(rules: Partial<GatewayRules>, temporal: object) {
  gateway = await TemporalGateway.start(server.address, { identity, ...rules });
  await stack.startSupervisor({ temporal: { address: gateway.address, tls: trust(), ...temporal } });
  return gateway;
}

async function createNamespace(namespace: string) {
  const workflowExecutionRetentionPeriod = msToTs('1 day');
  await server.connection.workflowService.registerNamespace({ namespace, workflowExecutionRetentionPeriod });
}

/** Gives the run's workflow. */
async function expectDone({ id }: Run, namespace = 'default', { connection } = server) {
  const { workflowId } = await stack.api.reaches(id, 'done');
  const workflow = new Client({ connection, namespace }).workflow.getHandle(workflowId);
  expect(await workflow.result()).toMatchObject({ state: 'done' });
  return workflow.describe();
}

async function expectAlert(causeAndFix: RegExp) {
  const { api, supervisor } = stack;
  await supervisor.says(/"level":"warn".*Temporal/);
  const warnings = supervisor.output.split('\n').filter((line) => line.includes('"level":"warn"'));
  expect(warnings.map((line) => JSON.parse(line).msg)).toEqual([expect.stringMatching(causeAndFix)]);

  await api.until('the alert', async () =>
    (await api.status()).alerts.some(({ message, hint }) => causeAndFix.test(`${message} ${hint}`)),
  );
}

/** Temporal cannot be used: the supervisor says why, and reads and `kill` work. */
async function expectOutage(causeAndFix: RegExp) {
  const { api } = stack;
  await expectAlert(causeAndFix);
  const { id } = await api.start('app');
  await api.steer('kill', id);
  expect(await api.run(id)).toMatchObject({ state: 'killed', sessionId: null });
}

function alertClears() {
  return stack.api.until('the alert to clear', async () => (await stack.api.status()).alerts.length === 0);
}

async function expectNoKeyShown() {
  const alerts = await stack.api.events({ type: 'alert.raised' });
  expect(stack.machine.logs() + JSON.stringify([alerts, await stack.api.status()])).not.toContain(
    'secret-key',
  );
}

test('a run works on another server, which gets the search attributes and keeps its own retention', async () => {
  const run = await stack.api.start('app');
  const { typedSearchAttributes } = await expectDone(run);

  expect(typedSearchAttributes.get({ name: 'HalRun', type: 'KEYWORD' })).toBe(run.id);
  const { config } = await server.connection.workflowService.describeNamespace({ namespace: 'default' });
  expect(Number(config?.workflowExecutionRetentionTtl?.seconds)).toBe(24 * 60 * 60);
  expect(stack.machine.processes(/start-dev/)).toEqual([]);
});

test('an unreachable server is named, and a run goes on when it is started', async () => {
  const port = await testPort();
  await stack.startSupervisor({ temporal: { address: `127.0.0.1:${port}` } });
  await expectOutage(new RegExp(`127.0.0.1:${port} cannot be reached.*ECONNREFUSED.*temporal.address`));
  expect((await stack.halctl('status').finished()).stdout).toMatch(/cannot be reached[^]*temporal.address/);
  const run = await stack.api.start('app');

  const lateServer = await startTemporalServer(port);
  try {
    await expectDone(run, 'default', lateServer);
    await alertClears();
  } finally {
    await lateServer.teardown();
  }
});

test('a missing namespace is named, and a run goes on when it is created', async () => {
  await stack.startSupervisor({ temporal: { address: server.address, namespace: 'late' } });
  await expectOutage(/has no namespace "late".*namespace create --namespace late/);
  const run = await stack.api.start('app');

  await createNamespace('late');
  await expectDone(run, 'late');
  await alertClears();
});

test('a run works over mutual TLS', async () => {
  const tls = { ...trust(), ...authority.issue('supervisor') };
  await startBehindGateway({ clientAuthority: authority.cert }, { tls });
  await expectDone(await stack.api.start('app'));
});

test('a missing client certificate is named', async () => {
  await startBehindGateway({ clientAuthority: authority.cert }, {});
  await expectOutage(/wants a client certificate.*temporal.tls.cert/);
});

test('a server from an unknown authority is named', async () => {
  await startBehindGateway({}, { tls: { server_name: 'temporal.test' } });
  await expectOutage(/certificate that this supervisor does not trust.*temporal.tls.ca/);
});

test('a server without TLS is named when the config asks for it', async () => {
  await stack.startSupervisor({ temporal: { address: server.address, tls: trust() } });
  await expectOutage(/does not speak TLS.*remove temporal.tls/);
});

test('a certificate that the client accepts and the worker does not is named', async () => {
  await startBehindGateway({ identity: authority.issue('temporal.test') }, {});
  await expectOutage(/worker cannot use it.*alternative name/);
});

test('a wrong API key is named but never shown, and a run goes on when the server accepts it', async () => {
  const { rules } = await startBehindGateway({ apiKey: API_KEY }, { api_key: WRONG_KEY });
  await expectOutage(/refuses this supervisor.*Check temporal.api_key/);
  const run = await stack.api.start('app');
  await stack.supervisor.says(/outbox row is not sent yet.*Not accepted/);
  await expectNoKeyShown();

  rules.apiKey = WRONG_KEY;
  await expectDone(run);
  await alertClears();
});

test('with an API key that may not add search attributes, runs work, and an operator can add them', async () => {
  const namespace = 'cloud';
  await createNamespace(namespace);
  await startBehindGateway(
    { apiKey: API_KEY, forbidden: /OperatorService/ },
    { api_key: API_KEY, namespace },
  );
  await expectAlert(/lacks Hal's search attributes.*Add HalProject/);
  const { typedSearchAttributes } = await expectDone(await stack.api.start('app'), namespace);
  expect(typedSearchAttributes.get({ name: 'HalRun', type: 'KEYWORD' })).toBeUndefined();

  const searchAttributes = Object.fromEntries(
    Object.values(SEARCH_ATTRIBUTES).map((name) => [name, KEYWORD]),
  );
  await server.connection.operatorService.addSearchAttributes({ namespace, searchAttributes });
  await alertClears();
  await expectNoKeyShown();
});

test.each([
  [/temporal.api_key has a space/, () => ({ api_key: `${API_KEY}\n` })],
  [/temporal.tls.ca cannot be used/, () => ({ tls: { ca: identity.key } })],
  [/temporal.tls.key cannot be used/, () => ({ tls: { cert: authority.cert, key: identity.key } })],
])('credentials that cannot work stop the start: %s', async (message, credentials) => {
  const config = stack.supervisorConfig({ temporal: { address: server.address, ...credentials() } });
  const { status, stderr } = await stack.machine.launch('hal-supervisor', ['--config', config]).finished();

  expect(stderr).toMatch(message);
  expect(stderr).not.toContain(API_KEY);
  expect(status).toBe(2);
});
