// Each client runs in a process of its own: Node's `fetch` does not see a dispatcher that is set inside Jest.
import { readFileSync } from 'node:fs';
import { createServer as createPlainServer } from 'node:http';
import { createServer as createHttp2Server } from 'node:http2';
import { createServer } from 'node:https';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { build } from 'esbuild';
import { execa } from 'execa';
import { WebSocketServer } from 'ws';
import { startDiscord } from '../../test/fakes/discord/index.js';
import { startSlack } from '../../test/fakes/slack/index.js';
import { startTelegram } from '../../test/fakes/telegram/index.js';
import { Authority } from '../../test/support/certificates.js';
import { behindProxy, PROXIED_HOST, startForwardProxy } from '../../test/support/forward-proxy.js';
import { scratchFolders } from '../../test/support/scratch.js';
import { packageFile } from '../paths.js';

const newFolder = scratchFolders();
let proxy: Awaited<ReturnType<typeof startForwardProxy>>;
let servers: { close(): unknown }[];

beforeEach(async () => {
  proxy = await startForwardProxy();
  servers = [proxy];
});
afterEach(async () => {
  for (const server of servers) await server.close();
});

/** Gives what the code prints. */
async function run(code: string, env: object = {}) {
  const cwd = packageFile('.');
  const contents = `import { useProxyForFetch } from './platform/proxy/dispatcher.js';
    await useProxyForFetch(); ${code}; process.exit(0);`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: cwd },
    bundle: true,
    platform: 'node',
    format: 'esm',
    packages: 'external',
    write: false,
  });
  const options = {
    cwd,
    input: outputFiles[0].text,
    env: { ...proxy.env, ...env },
    extendEnv: false,
    timeout: 30_000,
  };
  return (await execa(process.execPath, ['--input-type=module'], options)).stdout;
}

async function listening(server) {
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  servers.push({ close: () => void server.close() });
  return server.address().port;
}

test("fetch, halctl and a WebSocket tunnel to a host with TLS, and reach this machine's directly", async () => {
  const authority = new Authority(newFolder());
  const { cert, key } = authority.issue('hub', `DNS:${PROXIED_HOST},IP:127.0.0.1`);
  const server = createServer({ cert: readFileSync(cert), key: readFileSync(key) }, (_, reply) =>
    reply.end(),
  );
  new WebSocketServer({ server }).on('connection', (socket) => socket.send('hello'));
  const port = await listening(server);

  const printed = await run(
    `import { once } from 'node:events';
    import { WebSocket } from 'ws';
    import { sendHttpRequest } from './halctl/client/http.js';
    import { proxyAgentFor } from './platform/proxy/agents.js';
    for (const host of ['${PROXIED_HOST}:${port}', '127.0.0.1:${port}']) {
      const [web, socket] = ['https://' + host, 'wss://' + host];
      const [greeting] = await once(new WebSocket(socket, { agent: await proxyAgentFor(socket) }), 'message');
      console.log((await fetch(web)).status, (await sendHttpRequest(web, {})).statusCode, String(greeting));
    }`,
    { NODE_EXTRA_CA_CERTS: authority.cert },
  );
  expect(printed).toBe('200 200 hello\n200 200 hello');
  expect([proxy.served, proxy.refused]).toEqual([Array(3).fill(`CONNECT ${port}`), []]);
});

test('with a SOCKS all_proxy, fetch still reaches loopback', async () => {
  const port = await listening(createPlainServer((_, reply) => reply.end('hello')));
  const unset = Object.fromEntries(Object.keys(proxy.env).map((name) => [name, '']));
  const code = `console.log(await (await fetch('http://127.0.0.1:${port}')).text())`;
  expect(await run(code, { ...unset, ALL_PROXY: 'socks5://proxy.test' })).toBe('hello');
});

test.each([
  [
    'discord',
    startDiscord,
    (fake) => ({ bot_token: fake.token, guild_id: fake.ids.guild, api_url: fake.apiUrl }),
  ],
  [
    'slack',
    startSlack,
    (fake) => ({ bot_token: fake.botToken, app_token: fake.appToken, api_url: fake.apiUrl }),
  ],
  ['telegram', startTelegram, (fake) => ({ bot_token: fake.token, api_url: fake.url })],
])('%s connects through the proxy', async (name, start, configOf) => {
  const fake = await start();
  servers.push(fake);
  const printed = await run(
    `import { openChat } from './supervisor/chat/channels/descriptors.js';
    const chat = await openChat('${name}', ${behindProxy(JSON.stringify(configOf(fake)))});
    const problem = await new Promise((onState, reject) =>
      chat.listen({ handler: { commands: [] }, onState, onError: reject, onMenuError: reject }, new AbortController().signal).catch(reject));
    console.log(problem ?? 'connected')`,
  );
  expect([printed, proxy.refused]).toEqual(['connected', []]);
  // Only Discord's gateway takes a tunnel: undici upgrades a plain request.
  expect(proxy.served.includes(`CONNECT ${new URL(fake.url).port}`)).toBe(name === 'discord');
});

test.each([
  ['127.0.0.1', 0],
  [PROXIED_HOST, 2],
])("Temporal's client and worker reach %s through %i tunnels", async (host, tunnels) => {
  // It answers each call with an empty message.
  const server = createHttp2Server().on('stream', (stream) => {
    stream.respond({ 'content-type': 'application/grpc' }, { waitForTrailers: true });
    stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': '0' }));
    stream.on('error', () => {}).end(Buffer.alloc(5));
  });
  const port = await listening(server);

  await run(
    `import { Connection } from '@temporalio/client';
    import { NativeConnection } from '@temporalio/worker';
    import { routeGrpc, temporalProxyFor, workerProxyOf } from './supervisor/core/temporal/proxy.js';
    const address = '${host}:${port}';
    const proxy = temporalProxyFor(address);
    await Connection.connect({ address, channelArgs: routeGrpc(proxy) });
    await NativeConnection.connect({ address, proxy: proxy && workerProxyOf(proxy) })`,
  );
  expect([proxy.served, proxy.refused]).toEqual([Array(tunnels).fill(`CONNECT ${port}`), []]);
});
