import { afterEach, expect, test } from '@jest/globals';
import { packageFile } from '../../platform/paths.js';
import { Cost } from '../../protocol/records/cost.js';
import { startChats } from '../support/chats/index.js';
import { SpendingNode } from '../support/spending-node.js';
import { Stack, type StackOptions } from '../support/stack.js';
import { middayZone } from '../support/zones.js';

let stack: Stack;

afterEach(() => stack.destroy());

async function startWith(config: object, more: StackOptions = {}) {
  stack = await Stack.prepare({ config: { timezone: middayZone(), ...config }, ...more });
  await stack.startSupervisor();
}

async function atWork(name: string) {
  const node = await new SpendingNode(name).connect(stack.api);
  const { id } = await stack.api.start(name);
  await stack.api.until(`the session of ${name}`, async () => (await stack.api.run(id)).sessionId);
  return node;
}

const cost = (query = '') => stack.api.read(Cost, 'GET', `/cost?${query}`);

test('of 30 nodes, the busy one can use nine tenths of the limit, and all of it once the idle ones can be reached', async () => {
  await startWith({
    budget: { daily_usd: 100, run_usd: null },
    auto_intervention: { kill_on_cost: { daily_limit_usd: 1000 } },
  });
  const busy = await atWork('busy');
  const idle = await Promise.all(Array.from({ length: 29 }, (_, index) => atWork(`idle-${index}`)));
  for (const node of idle) await node.ask();
  await Promise.all(idle.map((node) => node.granted()));
  const stranded = idle.reduce((sum, { allowance }) => sum + allowance, 0);
  for (const node of idle) node.disconnect();

  const isStarved = async () => (await stack.api.run(busy.runId)).reason === 'backoff';
  async function spendAll() {
    while (!busy.isInterrupted) {
      await busy.granted();
      if (busy.allowance > 0) await busy.use(busy.allowance);
      await busy.ask();
      if (idle.every(({ allowance }) => allowance > 0) && (await isStarved())) return;
    }
  }
  await spendAll();
  expect((await cost()).estimatedUsd).toBeCloseTo(100 - stranded, 6);
  expect(stranded).toBeLessThanOrEqual(10);
  const alerts = async () =>
    (await stack.api.status()).alerts.filter(({ cause }) => cause === 'allowance/stranded');
  await stack.api.until('the alert', async () => (await alerts())[0]?.message.includes('idle-0'));

  // What they hold stays charged across a restart.
  await stack.supervisor.stop('SIGKILL');
  await stack.startSupervisor();
  await busy.connect(stack.api);
  expect([await isStarved(), busy.allowance]).toEqual([true, 0]);

  await Promise.all(idle.map((node) => node.connect(stack.api)));
  await spendAll();
  expect((await cost()).estimatedUsd).toBe(100);
  expect([(await stack.api.approvals()).length, await alerts()]).toEqual([1, []]);
});

test('a node whose clock is behind is held too, and a limit that the config raises after a denial asks again', async () => {
  await startWith({ budget: { daily_usd: 10 } });
  const node = await atWork('app');
  await node.ask();
  await node.granted();
  await node.use(10, { at: '2020-01-01T00:00:00Z' });
  const { id } = await stack.api.asked("Raise the fleet's daily budget by $5.00, to $15.00");
  await stack.api.call('POST', `/approvals/${id}/deny`);

  await stack.supervisor.stop();
  await stack.startSupervisor({ config: { timezone: middayZone(), budget: { daily_usd: 20 } } });
  await node.connect(stack.api);
  await stack.api.reaches(node.runId, 'working');
  await node.use(10);
  expect(await stack.api.approvals()).toMatchObject([{ subject: expect.stringContaining('to $30.00') }]);
});

test('a day that has 25 hours is one day, and its midnight releases what the daily limit held', async () => {
  const clock = (time: string) => ({
    NODE_OPTIONS: `--import=${packageFile('test/fixtures/shifted-clock.mjs')}`,
    CLOCK_BEGINS_AT: time,
  });
  const config = { timezone: 'America/New_York', budget: { daily_usd: 10, monthly_usd: 100 } };
  await startWith(config, { env: clock('2025-11-02T23:40:00-05:00') });
  const node = await atWork('app');
  await node.use(1, { at: '2025-11-01T23:59:59-04:00' });
  await node.use(4, { at: '2025-11-02T00:00:00-04:00' });
  expect(await stack.api.run(node.runId)).toMatchObject({ state: 'working' });
  await node.use(6, { at: '2025-11-02T23:30:00-05:00' });

  expect(await stack.api.run(node.runId)).toMatchObject({ state: 'waiting', reason: 'budget' });
  expect(await cost('period=week&by=day')).toMatchObject({
    from: '2025-10-27',
    to: '2025-11-02',
    rows: [
      { key: '2025-11-01', estimatedUsd: 1 },
      { key: '2025-11-02', estimatedUsd: 10 },
    ],
  });

  await stack.supervisor.stop();
  await stack.startSupervisor({ env: clock('2025-11-02T23:59:52-05:00') });
  await node.connect(stack.api);
  await stack.api.reaches(node.runId, 'working');
  const { at } = (await stack.api.events({ type: 'approval.decided' }))[0] ?? {};
  expect(at).toMatch(/^2025-11-03T05:00:/);
  expect(await cost()).toMatchObject({
    from: '2025-11-03',
    estimatedUsd: 0,
    budgets: [{ spentUsd: 0 }, { spentUsd: 11 }, { spentUsd: 0 }],
  });

  await stack.supervisor.stop();
  await stack.startSupervisor({ config: { ...config, timezone: 'Asia/Kolkata' } });
  expect((await cost('from=2025-11-01&by=day')).rows).toMatchObject([
    { key: '2025-11-02', estimatedUsd: 5 },
    { key: '2025-11-03', estimatedUsd: 6 },
  ]);
});

test('kill_on_cost kills all but critical runs, and holds new ones', async () => {
  await startWith(
    { auto_intervention: { kill_on_cost: { enabled: true, daily_limit_usd: 10 } } },
    { projects: { vital: { critical: true } } },
  );
  const [vital, plain] = [await atWork('vital'), await atWork('plain')];
  await vital.use(11);

  expect(await stack.api.run(plain.runId)).toMatchObject({ state: 'killed', reason: 'budget' });
  await stack.api.until('the kill to reach the node', () => plain.isInterrupted);
  expect(await stack.api.start('plain')).toMatchObject({ state: 'queued', reason: 'budget' });
  await vital.ask();
  await vital.granted();
  expect([vital.allowance, (await stack.api.run(vital.runId)).state, await stack.api.approvals()]).toEqual([
    39,
    'working',
    [],
  ]);
});

test('with kill_on_cost off, its limit only alerts, with Kill buttons; a forecast says when a limit will be reached', async () => {
  const chats = await startChats();
  await startWith(
    { channels: { slack: chats.slack.config() }, budget: { daily_usd: 100, run_usd: null } },
    { projects: { vital: { critical: true } } },
  );
  const [vital, plain] = [await atWork('vital'), await atWork('plain')];
  const minutesAgo = (minutes: number) => ({ at: new Date(Date.now() - minutes * 60_000).toISOString() });
  await vital.tell('session.busy');
  // In one frame, as a backlog comes: the forecast is looked at only once a minute.
  await Promise.all([55, 45, 35, 25, 15, 5].map((minutes) => plain.use(10, minutesAgo(minutes))));

  const { data } = await stack.api.until(
    'the forecast',
    async () => (await stack.api.events({ type: 'cost.forecast' }))[0],
  );
  const minutesLeft = (Date.parse(String(data.reachedAt)) - Date.now()) / 60_000;
  expect([minutesLeft > 25, minutesLeft < 65]).toEqual([true, true]);
  await chats.slack.shows(/\$60.00 of \$100.00 is spent.* lasts until/);
  expect((await cost()).forecastUsd).toBeGreaterThan(100);

  const alert = await chats.slack.shows(/has passed \$50.00.*nothing is stopped/);
  expect(Object.keys(alert.buttons)).toEqual(['Kill plain ($60.00)']);
  expect(await stack.api.run(plain.runId)).toMatchObject({ state: 'working' });
  await chats.slack.press(await chats.slack.press(alert, 'Kill plain ($60.00)'), 'Yes, kill');
  expect(await stack.api.run(plain.runId)).toMatchObject({ state: 'killed' });

  await stack.supervisor.stop();
  chats.expectNoRejection();
  await chats.close();
});

test('prices, unpriced models, corrections, CSV and bad input', async () => {
  await startWith({
    cost: {
      fallback_price: { input: 1, output: 1 },
      prices: {
        'local/llama': { input: 1, output: 2, cache_read: 0.5 },
        'local/free': { input: 0, output: 0 },
      },
    },
  });
  const node = await atWork('=HYPERLINK("a,b")');
  await node.use(0, {
    model: 'local/llama',
    tokens: { input: 1000, output: 100, reasoning: 50, cacheRead: 200, cacheWrite: 10 },
  });
  await node.use(0, { model: 'local/free' });
  await node.use(0, { model: 'other/unknown' });
  for (const usd of [0.1, 0.2]) await node.use(usd, { messageId: 'corrected' });

  expect(await cost()).toMatchObject({
    estimatedUsd: 0.20241,
    approximateUsd: 0.001,
    billedUsd: null,
    unpricedModels: ['other/unknown'],
    rows: [
      { key: 'acme/m1', tokens: 1000, estimatedUsd: 0.2, billedUsd: null },
      { key: 'local/llama', tokens: 1360, estimatedUsd: 0.00141 },
      { key: 'other/unknown', estimatedUsd: 0.001, approximateUsd: 0.001, unpricedTokens: 1000 },
      { key: 'local/free', estimatedUsd: 0 },
    ],
  });
  for (const by of ['provider', 'project', 'node', 'run', 'day'])
    expect((await cost(`by=${by}`)).rows.reduce((sum, { tokens }) => sum + tokens, 0)).toBe(4360);
  expect((await stack.api.status()).alerts).toMatchObject([
    { message: expect.stringContaining('other/unknown has no price, so budgets charge it') },
  ]);

  const halctl = (...args: string[]) => stack.halctl(...args).finished();
  expect((await halctl('cost', 'month')).stdout).toMatch(/~\$0.20[^]*other\/unknown +1K +~\$0.0010/);
  expect((await halctl('cost', '--by', 'project', '--csv')).stdout.split('\n')[1]).toBe(
    `"'=HYPERLINK(""a,b"")",4360,0.20241,,,1000,0,0.001`,
  );

  for (const [args, message] of [
    ['cost year', /today.*week.*month/],
    ['cost --from 2026-02-30', /--from must be a day/],
    ['cost week --from 2026-01-01', /not both/],
    ['cost --from 2026-02-02 --to 2026-02-01', /no later/],
    ['start app --budget-usd=-1', /--budget-usd must be more than 0/],
  ] as const)
    expect(await halctl(...args.split(' '))).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(message),
    });
  const bad = stack.machine.writeJson('bad.json', { server: { auth_token: 't' }, budget: { daily_usd: -5 } });
  expect((await halctl('config', 'check', bad)).stderr).toContain('budget.daily_usd must be at least 0');
});
