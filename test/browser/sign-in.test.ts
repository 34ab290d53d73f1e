import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request, type RequestListener, type Server } from 'node:http';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import type { Browser } from 'playwright-core';
import { launchChromium, PLAIN_HOST } from '../../scripts/chromium.mjs';
import { Api } from '../support/api.js';
import { Tab } from '../support/browser/tab.js';
import { Machine } from '../support/machine.js';
import { testPort } from '../support/ports.js';

let machine: Machine;
let browser: Browser;
let api: Api;
let printedLink: string;
const servers: Server[] = [];

beforeAll(async () => {
  machine = await Machine.create();
  const up = machine.launch('halctl', ['up', '--port', String(await testPort())]);
  [[, printedLink = ''], browser] = await Promise.all([up.says(/Dashboard:? +(http\S+)/), launchChromium()]);
  const login = JSON.parse(readFileSync(machine.path('hal', 'login.json'), 'utf8'));
  api = new Api(login.url, login.token, () => machine.logs());
});
afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));
afterAll(async () => {
  for (const server of servers) server.close().closeAllConnections();
  await Promise.all([browser?.close(), machine.destroy()]);
});

async function serve(listener: RequestListener) {
  const port = await testPort();
  const server = createServer(listener).listen(port, '127.0.0.1');
  servers.push(server);
  await once(server, 'listening');
  return port;
}

async function newToken(name: string, access: string): Promise<{ id: string; token: string }> {
  return (await api.call('POST', '/tokens', { name, access })).body;
}

async function isHalted() {
  return (await api.call('GET', '/overview')).body.halted;
}

test('the link that `halctl up` prints signs in once, and every empty page says what to do next', async () => {
  const tab = await Tab.open(browser, api.url);
  await tab.page.goto(printedLink);
  await tab.isLive();
  expect(tab.page.url()).toBe(`${api.url}/`);
  expect(printedLink).not.toContain(api.token);

  for (const [link, advice] of [
    ['Start a run', 'halctl up DIR'],
    ['Runs', 'halctl start'],
    ['Graphs', 'halctl plan run FILE'],
    ['Cost', 'budget.daily_usd'],
    ['Environments', 'env-manifest.json'],
    ['Overview', 'Nothing needs you.'],
  ] as const) {
    await tab.follow(link);
    await tab.sees(advice);
  }
  await tab.visit('/runs/nosuchrun');
  await tab.sees(/nosuchrun/, tab.page.getByRole('alert'));
  expect(tab.mishaps).toEqual([]);

  const second = await Tab.open(browser, api.url);
  await second.page.goto(printedLink);
  await second.sees(/This link has been used.*halctl dashboard/, second.page.getByRole('alert'));
  expect(await second.barriers()).toEqual([]);

  const { stdout } = await machine.launch('halctl', ['dashboard', '--json']).finished();
  await second.page.goto(JSON.parse(stdout).url);
  await second.isLive();
});

test("a wrong token and a node's are refused, and a right one leads on to the page that was asked for", async () => {
  const tab = await Tab.open(browser, api.url);
  await tab.visit('/cost?by=model');
  for (const [token, refusal] of [
    ['wrong', /token/],
    ['비밀', /only ASCII/],
    [(await newToken('a-node', 'node')).token, /node/],
  ] as const) {
    await tab.enter(token);
    await tab.sees(refusal, tab.page.getByRole('alert'));
  }
  await tab.enter(` ${api.token} `);
  await tab.sees('Spend by day');
  expect(tab.page.url()).toBe(`${api.url}/cost?by=model`);
});

test('the cookie is HttpOnly and SameSite, is not the token, and is worth nothing after signing out', async () => {
  const tab = await (await Tab.open(browser, api.url)).signIn(api.token);
  const cookies = await tab.page.context().cookies();
  expect(cookies).toMatchObject([{ httpOnly: true, sameSite: 'Strict', path: '/api/v1' }]);
  const cookie = `${cookies[0]?.name}=${cookies[0]?.value}`;
  const stored = await tab.page.evaluate('JSON.stringify([document.cookie, localStorage, sessionStorage])');
  expect(cookie + String(stored)).not.toContain(api.token);

  const statusWith = async (headers: Record<string, string>) =>
    (await fetch(`${api.url}/api/v1/nodes`, { headers })).status;
  expect(await statusWith({ cookie })).toBe(200);
  expect(await statusWith({ authorization: `Bearer ${cookies[0]?.value}` })).toBe(401);

  await tab.page.getByRole('button', { name: /^Account/ }).click();
  await tab.press('Sign out');
  await tab.page.getByLabel('Token').waitFor();
  expect(await tab.page.context().cookies()).toEqual([]);
  expect(await statusWith({ cookie })).toBe(401);
});

test('revoking a token signs its open page out', async () => {
  const { id, token } = await newToken('leaver', 'operator');
  const tab = await (await Tab.open(browser, api.url)).signIn(token);
  await api.call('DELETE', `/tokens/${id}`);
  await tab.page.getByLabel('Token').waitFor();
  expect(await tab.page.getByRole('navigation').count()).toBe(0);
});

test('the policy lets in no inline script, no markup from a string and no other address', async () => {
  const visits: unknown[] = [];
  const other = await serve(({ url }, response) => response.end(String(visits.push(url))));
  const tab = await (await Tab.open(browser, api.url)).signIn(api.token);
  const outcomeOf = (script: string) =>
    tab.page.evaluate(`(async () => { ${script} })().then(() => 'allowed', () => 'refused')`);

  expect(await outcomeOf(`await fetch('/healthz')`)).toBe('allowed');
  expect(await outcomeOf(`await fetch('http://127.0.0.1:${other}/', { mode: 'no-cors' })`)).toBe('refused');
  expect(await outcomeOf(`document.createElement('p').innerHTML = '<b>bold</b>'`)).toBe('refused');
  expect(await outcomeOf(`document.createElement('script').text = '1'`)).toBe('refused');
  expect(visits).toEqual([]);
  await api.until('the tab to notice', () => tab.mishaps.includes('Policy: connect-src'));

  for (const path of ['/', '/runs/r1', '/api/v1/nodes', '/nothing']) {
    const policy = (await fetch(api.url + path)).headers.get('content-security-policy');
    expect(policy).toMatch(/^default-src 'none';.*frame-ancestors 'none'/);
    expect(policy).not.toMatch(/unsafe|\*|https?:|data:/);
  }
});

// Another port is the same site, so the browser does send the cookie. Off loopback it sends no Sec-Fetch-Site.
test.each(['127.0.0.1', PLAIN_HOST])(
  'on %s, a page from another port cannot halt the fleet, and the dashboard can',
  async (host) => {
    const url = api.url.replace('127.0.0.1', host);
    const tab = await (await Tab.open(browser, url)).signIn(api.token);
    const port = await serve((_request, response) => response.end('Another page'));

    const other = await tab.page.context().newPage();
    await other.goto(`http://${host}:${port}/`);
    const [refusal] = await Promise.all([
      other.waitForResponse(/halt$/),
      other.evaluate(
        `fetch('${url}/api/v1/fleet/halt', { method: 'POST', mode: 'no-cors', credentials: 'include' }).catch(() => {})`,
      ),
    ]);
    expect([refusal.status(), await isHalted()]).toEqual([403, false]);
    await other.close();

    await tab.confirm('Halt');
    await api.until('the halt', isHalted);
    await tab.press('Release');
    await api.until('the release', async () => !(await isHalted()));
    expect(tab.mishaps).toEqual([]);
  },
);

test('behind a proxy that gives it a path, a deep link works', async () => {
  const port = await serve((incoming, response) => {
    const { method, headers, url = '' } = incoming;
    if (!url.startsWith('/hal/')) return void response.writeHead(404).end();
    const onward = request(api.url + url.slice('/hal'.length), { method, headers }, (answer) => {
      response.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
      answer.on('error', () => response.destroy()).pipe(response);
    });
    incoming.pipe(onward.on('error', () => response.destroy()));
  });
  const url = `http://127.0.0.1:${port}/hal`;
  const tab = await (await Tab.open(browser, url)).signIn(api.token, '/runs/nosuchrun/diff');
  await tab.follow('Cost');
  await tab.sees('Spend by day');
  expect({ url: tab.page.url(), mishaps: tab.mishaps }).toEqual({ url: `${url}/cost`, mishaps: [] });
});
