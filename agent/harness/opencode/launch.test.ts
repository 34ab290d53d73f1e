import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { isExecutable } from '../../../platform/files.js';
import { thrownBy } from '../../../test/support/failures.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { chooseOpencode } from './binary.js';
import { withPlugin } from './launch.js';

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
    expect(JSON.parse(withPlugin(inherited, hal))).toEqual(merged);
  });

  test.each(['{"model": ', '[]', 'null', '{"plugin": "mine"}'])(
    'refuses %s, and does not replace it',
    (text) => {
      expect(thrownBy(() => withPlugin(text, hal))).toMatchObject({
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
    expect(await chooseOpencode('/opt/opencode', pathWith('echo 1.19.5'))).toBe('/opt/opencode');
  });

  test.each(['1.19.0', 'opencode v1.25.3'])('then the one on PATH, if it says %s', async (version) => {
    const env = pathWith(`echo ${version}`);
    expect(await chooseOpencode(null, env)).toBe(join(env.PATH, 'opencode'));
  });

  test.each([
    ['is too old', () => pathWith('echo 1.18.9')],
    ['is too new', () => pathWith('echo 2.0.0')],
    ['names no version', () => pathWith('echo local')],
    ['fails', () => pathWith('echo 1.19.5; exit 1')],
    ['is not executable', () => pathWith('echo 1.19.5', 0o644)],
    ['is absent', () => ({ PATH: newFolder() })],
  ])('the packaged one, if that on PATH %s', async (_name, environment) => {
    const chosen = await chooseOpencode(null, environment());

    expect(chosen).toContain('/node_modules/opencode-ai/');
    expect(isExecutable(chosen)).toBe(true);
  });
});
