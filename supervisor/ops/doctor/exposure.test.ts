import { expect, test } from '@jest/globals';
import { SupervisorConfig } from '../../../protocol/config/supervisor.js';
import { Settings } from '../../core/settings/settings.js';
import { examineTokens, examineTransport } from './exposure.js';

const STRONG = '0123456789abcdef0123456789abcdef';

function faultsOf({ server = {}, ...sections }: Record<string, object>, nodes: object[] = []) {
  const fleet = nodes.map((node, index) => ({
    id: `n${index}`,
    name: `n${index}`,
    address: '10.0.0.2',
    tokenId: `t${index}`,
    encrypted: true,
    ...node,
  }));
  const deps = {
    settings: new Settings(
      SupervisorConfig.parse({ server: { auth_token: STRONG, host: '127.0.0.1', ...server }, ...sections }),
    ),
    tokens: { describe: (name: string) => ({ name }) },
    nodes: { list: () => fleet },
    identities: { bindingOf: (id: string) => fleet.find((node) => node.id === id) },
  };
  return [...examineTokens(deps), ...examineTransport(deps)]
    .filter(({ status }) => status === 'fail')
    .map(({ check, subject }) => `${check} ${subject}`);
}

test.each<[string, Record<string, object>, object[], string[]]>([
  [
    'a proxy with TLS in front',
    { server: { host: '0.0.0.0', trusted_proxies: ['10.0.0.1'], public_url: 'https://hub' } },
    [{}, {}],
    [],
  ],
  [
    'one machine',
    { server: { public_url: 'http://localhost:8420' } },
    [{ address: '::ffff:127.0.0.1', tokenId: 'server', encrypted: false }],
    [],
  ],
  ['a short token', { server: { auth_token: 'hunter2' } }, [], ['tokens server.auth_token']],
  [
    'a long token of few letters',
    { server: { auth_token: 'ab'.repeat(20) } },
    [],
    ['tokens server.auth_token'],
  ],
  ["the server's token on another machine", {}, [{ tokenId: 'server' }], ['tokens server.auth_token']],
  ['every interface', { server: { host: '0.0.0.0' } }, [], []],
  [
    'plain text on every interface',
    { server: { host: '0.0.0.0', allow_plain_text: true } },
    [],
    ['transport server.allow_plain_text'],
  ],
  ['a plain address', { server: { public_url: 'hub:8420' } }, [], ['transport server.public_url']],
  ['a node past the proxy', {}, [{ encrypted: false }], ['transport nodes']],
  ['Temporal elsewhere', { temporal: { address: 'temporal:7233' } }, [], ['transport temporal']],
  ['a plain webhook', { channels: { n8n: { webhook_url: 'http://n8n/hook' } } }, [], ['transport n8n']],
])('%s', (_case, config, nodes, faults) => {
  expect(faultsOf(config, nodes)).toEqual(faults);
});
