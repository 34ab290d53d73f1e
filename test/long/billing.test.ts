import { afterAll, beforeAll, expect, test } from '@jest/globals';
import Database from 'better-sqlite3';
import { Cost } from '../../protocol/records/cost.js';
import { toMicro, toUsd } from '../../protocol/money.js';
import { addDays } from '../../supervisor/cost/billing/days.js';
import { type BillingFake, PATHS, startBilling } from '../fakes/billing/index.js';
import { sleep } from '../fakes/server.js';
import { SpendingNode } from '../support/spending-node.js';
import { Stack } from '../support/stack.js';

const PROVIDERS = ['anthropic', 'openai', 'google'];
const WRONG_KEY = 'sk-admin-wrong-key';
const DAY_MS = 86_400_000;
const SUITE_MS = 150_000;
/** So long that only a start can be the cause of a poll. */
const RARELY = 30_000;
const OFTEN = 0.03;

let stack: Stack;
let fake: BillingFake;
let providers: ReturnType<BillingFake['providers']>;
let from: string;

beforeAll(async () => {
  // The fake's day stands still, so the tests keep clear of midnight.
  const leftMs = DAY_MS - (Date.now() % DAY_MS);
  if (leftMs < SUITE_MS) await sleep(leftMs + 1000);

  [stack, fake] = await Promise.all([Stack.prepare(), startBilling()]);
  providers = fake.providers(stack.machine.path('google-key.json'));
  providers.google.service_account_file = 'google-key.json';
  from = ago(34);
});
afterAll(async () => {
  await stack.destroy();
  await fake.close();
});

const ago = (days: number) => addDays(fake.today, -days);
const databaseFile = () => stack.machine.path('hal/supervisor/hal.db');
const report = (by: string) => stack.api.read(Cost, 'GET', `/cost?from=${from}&by=${by}`);
const alerts = async () => (await stack.api.status()).alerts;

async function restart(poll_interval_minutes: number, changes: object = {}) {
  await stack.supervisor?.stop('SIGKILL');
  const cost = { poll_interval_minutes, providers: { ...providers, ...changes } };
  await stack.startSupervisor({ config: { cost, timezone: 'UTC' } });
}

/** Micro-dollars by provider, from the day `from` on. */
async function billedTotals(): Promise<Record<string, number>> {
  const { rows } = await report('provider');
  return Object.fromEntries(rows.map(({ key, billedUsd }) => [key, toMicro(billedUsd ?? 0)]));
}

async function expectExactTotals(names = PROVIDERS) {
  const expected = Object.fromEntries(names.map((name) => [name, fake.expected(name, { from }).micros]));
  await stack.api.until(`the totals ${JSON.stringify(expected)}`, async () => {
    const totals = await billedTotals();
    return names.every((name) => totals[name] === expected[name]);
  });
}

function addLateUsage(day: string) {
  for (const provider of PROVIDERS) fake.addUsage({ provider, day, tokens: { output: 1001 } });
}

async function polls(provider: string) {
  const handle = `billing-${provider}`;
  return stack.withTemporal(
    async ({ schedule }) => (await schedule.getHandle(handle).describe()).info.numActionsTaken,
  );
}

/** Polls do not overlap, so the start of a second one says that a whole one is over. */
async function anotherPoll(provider: string) {
  const before = await polls(provider);
  await stack.api.until(`a poll of ${provider}`, async () => (await polls(provider)) >= before + 2);
}

test('the first poll is at start-up, waits out a 429, and gives the exact totals of 35 days', async () => {
  fake.fail({ status: 429, retryAfter: 3, match: PATHS.anthropic });
  await restart(RARELY);
  await expectExactTotals();

  const [refused, next] = fake.requests.filter(({ path }) => path.includes(PATHS.anthropic));
  expect(next.at - refused.at).toBeGreaterThanOrEqual(3000);
  expect(await stack.api.events({ type: 'alert.raised' })).toEqual([]);
});

test('estimated and billed stand side by side, and what no session explains has a line of its own', async () => {
  const node = await new SpendingNode('app').connect(stack.api);
  await node.use(0.25, { model: 'anthropic/claude-sonnet-4-5', at: `${ago(2)}T12:00:00.000Z` });
  const billed = fake.expected('anthropic', { from }).micros;

  const { estimatedUsd, rows, providers: bills } = await report('provider');
  expect(estimatedUsd).toBe(0.25);
  expect(rows).toContainEqual(
    expect.objectContaining({ key: 'anthropic', estimatedUsd: 0.25, billedUsd: toUsd(billed) }),
  );
  expect(rows).toContainEqual(expect.objectContaining({ key: 'openai', tokens: null, estimatedUsd: null }));
  expect(bills[0]).toMatchObject({
    provider: 'anthropic',
    timezone: 'UTC',
    unexplainedUsd: toUsd(billed - 250_000),
  });
  expect((await report('project')).rows).toMatchObject([{ key: 'app', billedUsd: null }]);
  expect((await report('model')).rows).toContainEqual(
    expect.objectContaining({
      key: 'anthropic/claude-sonnet-4-5',
      estimatedUsd: 0.25,
      billedUsd: expect.any(Number),
    }),
  );
  expect((await stack.halctl('cost', 'week').finished()).stdout).toMatch(
    /Billed by anthropic .*\(UTC\)[^]*of anthropic's bill, from no session/,
  );
});

test('a start after three weeks of downtime fills in the days between', async () => {
  await stack.supervisor.stop();
  const db = new Database(databaseFile());
  db.prepare('DELETE FROM bills WHERE day > ?').run(ago(21));
  db.prepare('UPDATE bill_coverage SET covers_to = @day, read_to = @day').run({ day: ago(21) });
  db.close();
  addLateUsage(ago(22));

  await restart(RARELY);
  await expectExactTotals();
});

test('repeated polls count nothing twice, and take a late correction', async () => {
  await restart(OFTEN);
  await Promise.all(PROVIDERS.map(anotherPoll));
  await expectExactTotals();

  addLateUsage(ago(3));
  await expectExactTotals();
  expect(fake.rejected).toEqual([]);
});

test('a failing provider has one alert, keeps its figures, holds up no other, and recovers', async () => {
  const { anthropic } = await billedTotals();
  const mend = fake.fail({ status: 503, times: Infinity, match: PATHS.anthropic });
  await stack.api.until('the alert', async () => (await alerts()).length > 0);
  addLateUsage(ago(1));

  await expectExactTotals(['openai', 'google']);
  expect(await billedTotals()).toMatchObject({ anthropic });
  expect((await stack.halctl('cost', 'week').finished()).stdout).toMatch(
    /The bill of anthropic is stale.*503/,
  );
  expect(await alerts()).toMatchObject([
    { cause: 'billing/anthropic', message: expect.stringContaining('503') },
  ]);

  mend();
  await expectExactTotals();
  expect(await alerts()).toEqual([]);
});

test('a wrong key and a malformed reply each say so, once', async () => {
  const mend = fake.tamper(PATHS.google, () => '<html>');
  await restart(OFTEN, { openai: { ...providers.openai, org_api_key: WRONG_KEY } });
  await stack.api.until('both alerts', async () => (await alerts()).length === 2);
  await anotherPoll('openai');

  const { stdout } = await stack.halctl('status').finished();
  expect(stdout).toMatch(/openai cannot be read: the key is refused[^]*cost.providers.openai.org_api_key/);
  expect(stdout).toContain('google cannot be read: the reply is malformed');
  expect(await stack.api.events({ type: 'alert.raised' })).toHaveLength(3);
  await expectExactTotals();
  mend();
});

test('a provider that is taken out of the config loses its Schedule and its alert', async () => {
  await restart(RARELY, { openai: undefined });
  await stack.api.until('the alerts to clear', async () => (await alerts()).length === 0);
  await expect(polls('openai')).rejects.toThrow(/not found|already completed/i);
});

/** Payloads are bytes, which would hide a key from a search of the JSON. */
function readable(history: unknown): string {
  if (history instanceof Uint8Array) return Buffer.from(history).toString();
  if (typeof history !== 'object' || history === null) return String(history);
  return Object.values(history).map(readable).join(' ');
}

test("no key is in the logs, the events or Temporal's history", async () => {
  const histories = await stack.withTemporal(async ({ workflow }) => {
    const texts = [];
    for await (const { workflowId, runId } of workflow.list({ query: 'WorkflowType = "billing"' }))
      texts.push(readable(await workflow.getHandle(workflowId, runId).fetchHistory()));
    return texts.join('\n');
  });
  expect(histories).toContain('the key is refused');

  const written = [histories, stack.machine.logs(), JSON.stringify(await stack.api.events())].join('\n');
  const secrets = [
    providers.anthropic.admin_api_key,
    providers.openai.org_api_key,
    WRONG_KEY,
    fake.serviceAccount.private_key.split('\n')[2],
    'fake-access-',
    ...fake.requests.flatMap(({ body }) => body.assertion ?? []),
  ];
  expect(secrets.filter((secret) => written.includes(secret))).toEqual([]);
});
