import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, jest, test } from '@jest/globals';
import { CostConfig } from '../../../protocol/config/cost.js';
import { type BillingFake, PATHS, startBilling } from '../../../test/fakes/billing/index.js';
import { Reply } from '../../../test/fakes/server.js';
import { eventLogOn } from '../../../test/support/event-log.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { Alerts } from '../../core/alerts/alerts.js';
import { Store } from '../../core/store/store.js';
import { createBilling } from './billing.js';
import { addDays } from './days.js';
import { openaiReader } from './openai.js';

const TODAY = '2026-03-01';
const ago = (days: number) => addDays(TODAY, -days);
const newFolder = scratchFolders();

let fake: BillingFake;
let store: Store;
let providers: ReturnType<BillingFake['providers']>;

function setClock(day: string) {
  jest.spyOn(Date, 'now').mockReturnValue(Date.parse(`${day}T00:10:00Z`));
}

beforeEach(async () => {
  setClock(TODAY);
  fake = await startBilling({ today: TODAY, days: 130 });
  providers = fake.providers(join(newFolder(), 'key.json'));
  store = new Store(':memory:');
});
afterEach(async () => {
  jest.restoreAllMocks();
  store.close();
  await fake.close();
});

/** One provider's part of the capability, with changes to its config. */
function open(provider: string, changes: object = {}) {
  const config = CostConfig.parse({ providers: { [provider]: { ...providers[provider], ...changes } } });
  const alerts = new Alerts(store, eventLogOn(store));
  const { bills, activities } = createBilling({
    config: { cost: config },
    store,
    alerts,
    workflows: { schedule() {} },
  });
  const read = async () => activities.readBill(provider);

  function sumsBy(key: 'day' | 'model') {
    const sums = {};
    for (const bill of bills.between('0000', '9999'))
      sums[bill[key]] = (sums[bill[key]] ?? 0) + bill.microUsd;
    return sums;
  }

  return {
    bills,
    read,
    sumsBy,
    problem: async () => (await read()).problem,
    catchUp: async () => {
      while ((await read()).hasMore);
    },
  };
}

describe.each(['anthropic', 'openai', 'google'])('%s', (provider) => {
  const path = PATHS[provider];

  test('gives exact totals over many pages, also when repeated', async () => {
    const { bills, read, sumsBy } = open(provider);
    expect(bills.states()).toMatchObject([{ provider, coversFrom: null, coversTo: null, fetchedAt: null }]);
    const { microsByDay, microsByModel } = fake.expected(provider, { from: ago(34) });

    for (const firstDay of [ago(34), ago(provider === 'openai' ? 6 : 7)]) {
      expect(await read()).toMatchObject({ result: 'stored', firstDay, hasMore: false });
      expect([sumsBy('day'), sumsBy('model')]).toEqual([microsByDay, microsByModel]);
    }
    const coversTo = provider === 'openai' ? TODAY : ago(1);
    expect(bills.states()).toMatchObject([{ coversFrom: ago(34), coversTo, stale: false, problem: null }]);
    expect(fake.requests.length).toBeGreaterThan(10);
    expect(fake.rejected).toEqual([]);
  });

  test('takes late usage, and drops a day that was withdrawn', async () => {
    const { read, sumsBy } = open(provider);
    await read();
    fake.addUsage({ provider, day: ago(2), tokens: { output: 1001 } });
    fake.ledger.splice(0, Infinity, ...fake.ledger.filter(({ day }) => day !== ago(3)));

    await read();
    expect(sumsBy('day')).toEqual(fake.expected(provider, { from: ago(34) }).microsByDay);
  });

  test('leaves no gap after three months of downtime', async () => {
    const { read, catchUp, sumsBy } = open(provider);
    setClock(ago(90));
    await read();
    setClock(TODAY);

    await catchUp();
    expect(sumsBy('day')).toEqual(fake.expected(provider, { from: ago(124) }).microsByDay);
  });

  test.each([
    [429, 7000, 'limits the rate'],
    [503, 0, 'answers 503'],
    ['reset', 0, 'cannot be reached'],
  ])('%s passes by itself', async (status, retryAfterMs, words) => {
    fake.fail({ status, retryAfter: 7, match: path });
    const message = expect.stringContaining(words);
    expect(await open(provider).problem()).toMatchObject({ passes: true, retryAfterMs, message });
  });

  test('a 401 names the setting to correct', async () => {
    fake.fail({ status: 401, match: path });
    expect(await open(provider).problem()).toMatchObject({
      passes: false,
      message: `The bill of ${provider} cannot be read: the key is refused (401).`,
      hint: expect.stringContaining(`cost.providers.${provider}.`),
    });
  });

  test.each([
    ['HTML', () => '<html>Sign in</html>'],
    ['an empty object', () => ({})],
    ['no figures', (reply) => ({ ...reply, data: [], rows: [], has_more: false, pageToken: undefined })],
    [
      'a bad last page',
      (reply) => (reply.has_more || reply.pageToken ? reply : { ...reply, data: 1, rows: 1 }),
    ],
  ])('a reply with %s is malformed, and the stored figures stay', async (_name, change) => {
    const { bills, read, problem, sumsBy } = open(provider);
    await read();
    const before = [sumsBy('day'), bills.states()];
    fake.addUsage({ provider, day: ago(6), tokens: { output: 1000 } });
    fake.tamper(path, change);

    expect((await problem()).message).toContain('the reply is malformed');
    expect([sumsBy('day'), bills.states()]).toEqual(before);
  });

  test('another currency is not taken for dollars', async () => {
    fake.tamper(path, (reply) => JSON.parse(JSON.stringify(reply).replaceAll(/"usd"/gi, '"KRW"')));
    expect((await open(provider).problem()).message).toContain('it is in KRW');
  });

  test('a redirect is not followed, and a refusal is quoted without the key', async () => {
    fake.tamper(path, () => {
      const { headers } = fake.requests.at(-1);
      const message = `No ${headers['x-api-key'] ?? headers.authorization.slice('Bearer '.length)} here`;
      return new Reply(307, { error: { message } }, { location: `${fake.url}/elsewhere` });
    });
    expect((await open(provider).problem()).message).toContain('answers 307 (No [key] here)');
  });
});

test('pages that go round in a circle are malformed', async () => {
  const next_page = `page_${btoa(`${ago(9)}T00:00:00Z`)}`;
  fake.tamper(PATHS.openai, (reply) => ({ ...reply, has_more: true, next_page }));
  expect((await open('openai').problem()).message).toContain('its pages do not end');
});

test('a provider that hangs is given up on', async () => {
  fake.fail({ status: 'hang' });
  const reading = openaiReader(providers.openai).read(
    { firstDay: ago(6), lastDay: TODAY },
    AbortSignal.timeout(100),
  );
  await expect(reading).rejects.toMatchObject({
    passes: true,
    message: expect.stringContaining('does not answer in time'),
  });
});

test('a bill is stale when its polls have stopped, and hidden when its provider is not configured', async () => {
  const { bills, read } = open('openai');
  await read();
  jest.spyOn(Date, 'now').mockReturnValue(Date.parse(bills.states()[0].fetchedAt) + 3 * 3_600_000);

  expect(bills.states()).toMatchObject([{ stale: true, problem: null }]);
  expect(open('anthropic').sumsBy('day')).toEqual({});
});

test("an amount of OpenAI's that is no number is not skipped", async () => {
  fake.tamper(PATHS.openai, (reply) => {
    reply.data[0].results.push({ amount: { value: 'much', currency: 'usd' } });
    return reply;
  });
  expect((await open('openai').problem()).message).toContain('the reply is malformed');
});

test("an amount of OpenAI's with no currency is in dollars", async () => {
  fake.tamper(PATHS.openai, (reply) =>
    JSON.parse(JSON.stringify(reply, (key, value) => (key === 'currency' ? undefined : value))),
  );
  const { read, sumsBy } = open('openai');
  await read();
  expect(sumsBy('day')).toEqual(fake.expected('openai', { from: ago(34) }).microsByDay);
});

describe("Google's settings", () => {
  test.each(['utf8', 'utf16le'] as const)(
    'a key file in %s with a byte order mark is read',
    async (encoding) => {
      writeFileSync(
        providers.google.service_account_file,
        `\ufeff${JSON.stringify(fake.serviceAccount)}`,
        encoding,
      );
      expect(await open('google').read()).toMatchObject({ result: 'stored' });
    },
  );

  test('Claude, which is a service of its own, counts with Vertex AI, also if it was exported weeks late', async () => {
    const claude = { service: 'Claude Opus 4.6', model: 'Claude Opus 4.6 Output', exportDelayDays: 20 };
    fake.addUsage({ provider: 'google', day: ago(30), tokens: { output: 1000 }, ...claude });
    const [usual, geminiOnly] = [open('google'), open('google', { services: ['Gemini API'] })];

    await usual.read();
    expect(usual.sumsBy('model')[claude.model]).toBe(15_000);
    await geminiOnly.catchUp();
    expect(Object.keys(geminiOnly.sumsBy('model'))).toEqual(['Gemini 2.5 Flash']);
  });

  test('a poll scans only its own days, and one over max_scan_gib names that key', async () => {
    expect(await open('google', { max_scan_gib: 1 }).problem()).toMatchObject({
      passes: false,
      message: expect.stringContaining('exceeded limit for bytes billed'),
      hint: expect.stringContaining('max_scan_gib'),
    });
    await open('google').read();
    expect(await open('google', { max_scan_gib: 1 }).read()).toMatchObject({ result: 'stored' });
  });

  test('other services apply to every stored day', async () => {
    await open('google').read();
    const services = ['Compute Engine'];
    const { catchUp, sumsBy } = open('google', { services });

    await catchUp();
    expect(sumsBy('model')).toEqual(fake.expected('google', { from: ago(34), services }).microsByModel);
  });

  test("a wrong table is told in BigQuery's words", async () => {
    const problem = await open('google', { billing_table: 'hal-test.billing.other' }).problem();
    expect(problem.message).toContain('404 (Not found');
    expect(problem.hint).toContain('billing_table');
  });

  test.each([
    [{ client_email: 'other@example.test' }, 'the key is refused (400)'],
    [{ private_key: 'half a key' }, 'private_key in the key file is damaged'],
    [{ token_uri: undefined }, "is not a service account's JSON key"],
  ])('a key file with %j', async (changes, words) => {
    writeFileSync(
      providers.google.service_account_file,
      JSON.stringify({ ...fake.serviceAccount, ...changes }),
    );
    expect((await open('google').problem()).message).toContain(words);
  });
});
