import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import type { Browser } from 'playwright-core';
import { launchChromium } from '../../scripts/chromium.mjs';
import { MARKUP, startBusyFleet, viewsOf } from '../support/browser/busy-fleet.js';
import { DESKTOP, PHONE, Tab } from '../support/browser/tab.js';
import { TOKEN } from '../support/stack.js';

let fleet: Awaited<ReturnType<typeof startBusyFleet>>;
let browser: Browser;

beforeAll(async () => {
  [fleet, browser] = await Promise.all([startBusyFleet(), launchChromium()]);
});
afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));
afterAll(() => Promise.all([browser?.close(), fleet?.destroy()]));

test.each([
  ['light', 'desktop', DESKTOP],
  ['dark', 'phone', PHONE],
] as const)(
  'in %s on a %s, every view opens by its address, fits, shows markup as text, and has no barrier',
  async (colorScheme, _device, viewport) => {
    const tab = await (await Tab.open(browser, fleet.stack.api.url, { colorScheme, viewport })).signIn(TOKEN);
    for (const { path, texts } of viewsOf(fleet)) {
      await tab.visit(path);
      for (const text of texts) await tab.sees(text);
      await tab.hasLoaded();
      expect({
        path,
        barriers: await tab.barriers(),
        overflow: await tab.overflow(),
        images: await tab.page.locator('main img').count(),
        mishaps: tab.mishaps,
      }).toEqual({ path, barriers: [], overflow: 0, images: 0, mishaps: [] });
    }

    await tab.press('Halt');
    await tab.page.getByRole('dialog').waitFor();
    expect(await tab.barriers()).toEqual([]);
  },
);

test('the checks for barriers and for width can fail', async () => {
  const tab = await (await Tab.open(browser, fleet.stack.api.url)).signIn(TOKEN, '/start');
  await tab.page.evaluate(
    `document.body.appendChild(document.createElement('button')).style.width = '200vw'`,
  );
  expect(await tab.barriers()).toEqual([expect.stringContaining('button-name')]);
  expect(await tab.overflow()).toBeGreaterThan(0);
});

test('a viewer sees no controls, and an operator none for an install', async () => {
  const { api } = fleet.stack;
  const signInAs = async (access: string) =>
    (await Tab.open(browser, api.url)).signIn(
      (await api.call('POST', '/tokens', { name: access, access })).body.token,
    );

  const viewer = await signInAs('viewer');
  for (const { path } of viewsOf(fleet)) {
    await viewer.visit(path);
    await viewer.hasLoaded();
    const controls = viewer.page
      .locator('button, .button, textarea, form, [role=alert]')
      .filter({ visible: true });
    const harmless = ['Skip to the page', 'viewer', ...(path.endsWith('/report') ? ['Copy'] : [])];
    expect([path, await controls.allInnerTexts()]).toEqual([path, harmless]);
  }

  const operator = await signInAs('operator');
  const cardOf = (name: RegExp) => operator.page.getByRole('article', { name });
  await operator.sees('It waits for an admin.', cardOf(/^Install/));
  expect(
    await cardOf(/^Install/)
      .getByRole('button')
      .count(),
  ).toBe(0);
  expect(
    await cardOf(/^Permission/)
      .getByRole('button')
      .allInnerTexts(),
  ).toEqual(['Approve', 'Always in this run', 'Deny']);
});

test('the cost page draws what the API says, with the limit and the forecast', async () => {
  const { api } = fleet.stack;
  const tab = await (await Tab.open(browser, api.url)).signIn(TOKEN, '/cost?days=7');
  const { body: today } = await api.call('GET', '/cost?period=today');
  await tab.sees(`$${today.estimatedUsd.toFixed(2)} of $60.00`, tab.page.locator('.figures'));

  const days = tab.region('Spend by day');
  await tab.sees('limit, $60.00', days);
  await tab.sees('search', days.locator('figcaption'));
  await tab.follow('By model');
  await tab.sees('anthropic/claude-sonnet-4-5', days.locator('figcaption'));
  await tab.sees('billed', days.locator('figcaption'));
  expect(await days.locator('.recharts-bar-rectangle path').count()).toBeGreaterThanOrEqual(14);
  await tab.sees('forecast, with its likely range', tab.region('This month'));
  await tab.sees('limit, $1200.00', tab.region('This month'));

  await tab.page.goBack();
  await tab.sees('search', days.locator('figcaption'));
});

test("nodes are searched, a chat's link puts its approval first, and the chosen theme lasts", async () => {
  const { api } = fleet.stack;
  const last = (await api.approvals()).at(-1);
  const tab = await (await Tab.open(browser, api.url)).signIn(TOKEN, `/?approval=${last?.id}`);
  await tab
    .region('Needs a person')
    .getByRole('article')
    .first()
    .and(tab.page.getByLabel(last?.id ?? ''))
    .waitFor();

  await tab.page.getByLabel('Find nodes').pressSequentially('<img');
  await tab.region('Nodes').getByRole('article', { name: 'search' }).waitFor({ state: 'detached' });
  expect((await tab.region('Nodes').getByRole('heading', { level: 3 }).allInnerTexts()).toSorted()).toEqual([
    MARKUP,
    'node-1',
  ]);

  const ground = () => tab.page.evaluate('getComputedStyle(document.body).backgroundColor');
  const light = await ground();
  await tab.page.getByRole('button', { name: /^Account/ }).click();
  await tab.page.getByLabel('Theme').selectOption('dark');
  await tab.page.reload();
  await tab.isLive();
  expect(await ground()).not.toBe(light);
  expect(await tab.page.getByLabel('Find nodes').inputValue()).toBe('<img');
});
