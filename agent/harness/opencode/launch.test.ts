import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { isExecutable } from '../../../platform/files.js';
import { thrownBy } from '../../../test/support/failures.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { chooseOpencode } from './binary.js';
import { withPlugin } from './launch.js';
import { OPENCODE_V1 } from './v1/adapter.js';
import { OPENCODE_V2 } from './v2/adapter.js';

const newFolder = scratchFolders();

describe('withPlugin', () => {
  const hal = 'file:///data/plugin.mjs';

  test.each([
    [undefined, { plugin: [hal] }],
    [' \n', { plugin: [hal] }],
    ['{"provider": {"a": {"key": "{env:KEY}"}}}', { provider: { a: { key: '{env:KEY}' } }, plugin: [hal] }],
    ['{"plugin": ["mine", ["other", {"a": 1}]]}', { plugin: ['mine', ['other', { a: 1 }], hal] }],
    ['\ufeff{ // mine\r\n"model": "a/b", }', { model: 'a/b', plugin: [hal] }],
  ])('adds to %j', (inherited, merged) => {
    expect(JSON.parse(withPlugin(inherited, 'plugin', hal))).toEqual(merged);
  });

  test.each(['{"model": ', '[]', 'null', '{"plugin": "mine"}'])(
    'refuses %s, and does not replace it',
    (text) => {
      expect(thrownBy(() => withPlugin(text, 'plugin', hal))).toMatchObject({
        code: 'harness_failed',
        message: expect.stringContaining('OPENCODE_CONFIG_CONTENT'),
      });
    },
  );
});

describe('chooseOpencode', () => {
  function pathWith(script: string, mode = 0o755) {
    const PATH = newFolder('my tools');
    writeFileSync(join(PATH, 'opencode'), `#!/bin/sh\n${script}\n`, { mode });
    return { PATH };
  }

  test('the configured one comes first', async () => {
    const command = join(pathWith('echo 1.19.7').PATH, 'opencode');
    expect(await chooseOpencode(command, pathWith('echo 1.19.5'))).toMatchObject({
      command,
      version: '1.19.7',
    });
  });

  test.each([
    ['echo 3.0.0', /is version 3\.0\.0, and Hal knows \^1\.19\.0 or \^2\.2\.0/],
    ['echo Segmentation fault >&2; exit 1', /gives no version, but: Segmentation fault/],
    ['yes', /gives no version, but: y y/],
  ])('a configured one that does `%s` is refused, and not replaced', async (script, reason) => {
    await expect(chooseOpencode(join(pathWith(script).PATH, 'opencode'), process.env)).rejects.toThrow(
      reason,
    );
  });

  test.each([
    ['1.19.0', OPENCODE_V1],
    ['opencode v1.25.3', OPENCODE_V1],
    ['opencode v2.2.5', OPENCODE_V2],
  ])('then the one on PATH, if it says %s', async (version, adapter) => {
    const env = pathWith(`echo ${version}`);
    expect(await chooseOpencode(null, env)).toMatchObject({
      command: join(env.PATH, 'opencode'),
      adapter,
    });
  });

  test.each([
    ['is too old', () => pathWith('echo 1.18.9')],
    ['is too new', () => pathWith('echo 3.0.0')],
    ['names no version', () => pathWith('echo local')],
    ['fails', () => pathWith('echo 1.19.5; exit 1')],
    ['is not executable', () => pathWith('echo 1.19.5', 0o644)],
    ['is absent', () => ({ PATH: newFolder() })],
  ])('the packaged one, if that on PATH %s', async (_name, environment) => {
    const { command: chosen } = await chooseOpencode(null, environment());

    expect(chosen).toContain('/node_modules/opencode-ai/');
    expect(isExecutable(chosen)).toBe(true);
  });
});
