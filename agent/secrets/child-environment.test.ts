import { expect, test } from '@jest/globals';
import { childEnvironment } from './child-environment.js';

const TOKEN = '0123456789abcdef0123';

test("Hal's credentials are removed under any name, and the user's keys stay", () => {
  const own = { PATH: '/usr/bin', ANTHROPIC_API_KEY: 'sk-1', OPENCODE_CONFIG_CONTENT: '{}', EMPTY: '' };
  const hals = { HAL_TOKEN: 'another', HAL_URL: 'http://hub', SECRET: TOKEN, HEADER: `Bearer ${TOKEN}` };

  expect(childEnvironment({ ...own, ...hals }, TOKEN)).toEqual(own);
});

test('a short token removes only the variables that equal it', () => {
  expect(childEnvironment({ SECRET: 'dev', HOME: '/home/dev' }, 'dev')).toEqual({ HOME: '/home/dev' });
});

const fromNpm = (name: string) => ({
  PATH: '/app/node_modules/.bin:/npm/lib/node-gyp-bin:/usr/bin:/bin',
  INIT_CWD: '/app',
  npm_package_name: name,
  npm_lifecycle_event: 'start',
  npm_config_local_prefix: '/app',
  npm_config_registry: 'https://registry.example',
});

test("what Hal's own `npm start` added is removed, and npm's settings stay", () => {
  expect(childEnvironment(fromNpm('hal-o-swarm'), TOKEN)).toEqual({
    PATH: '/usr/bin:/bin',
    npm_config_registry: 'https://registry.example',
  });
});

test("what another package's script added stays", () => {
  expect(childEnvironment(fromNpm('app'), TOKEN)).toEqual(fromNpm('app'));
});

test('behind a proxy, sessions and jobs reach this machine directly', () => {
  const no_proxy = 'corp.test,localhost,127.0.0.1,::1';
  const proxy = { HTTP_PROXY: 'http://proxy.test' };
  expect(childEnvironment({ ...proxy, NO_PROXY: 'corp.test' }, TOKEN)).toEqual({
    ...proxy,
    no_proxy,
    NO_PROXY: no_proxy,
  });
  expect(childEnvironment({ ...proxy, no_proxy: '*' }, TOKEN)).toMatchObject({
    no_proxy: '*',
    NO_PROXY: '*',
  });
});
