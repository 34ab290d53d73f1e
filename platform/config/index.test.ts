import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, jest, test } from '@jest/globals';
import { packageFile } from '../paths.js';
import { checkConfigFile, findConfigFile } from './index.js';

describe('finding and checking a file', () => {
  let folder: string;

  beforeEach(() => {
    folder = mkdtempSync(join(tmpdir(), 'hal-config-'));
    jest.spyOn(process, 'cwd').mockReturnValue(folder);
  });
  afterEach(() => {
    jest.restoreAllMocks();
    rmSync(folder, { recursive: true });
  });

  test('the default is in the current directory', async () => {
    const file = join(folder, 'agent.config.json');
    writeFileSync(file, '{ "supervisor_url": "hub:8420", "auth_token": "a" }');

    expect(findConfigFile('agent')).toBe(file);
    expect(findConfigFile('agent', 'other.json')).toBe(join(folder, 'other.json'));
    expect(await checkConfigFile()).toEqual({ file, kind: 'agent' });
  });

  test('with no default, the error says where it looked', () => {
    expect(() => findConfigFile('supervisor')).toThrow(
      `There is no supervisor.config.json in ${folder} or /etc/hal-o-swarm.`,
    );
  });

  test.each([
    ['supervisor.json', '{ "auth_token": "a" }', 'supervisor_url is missing'],
    ['agent.json', '{ "server": {} }', 'server.auth_token needs a secret'],
    ['agent.json', '{}', 'supervisor_url is missing'],
    ['hal.json', '{}', 'server.auth_token needs a secret'],
  ])('the keys tell the kind, else the name: %s with %s', async (name, content, problem) => {
    writeFileSync(join(folder, name), content);
    await expect(checkConfigFile(name)).rejects.toThrow(problem);
  });
});

test.each(['supervisor', 'agent'])('the example for the %s loads', async (kind) => {
  process.env.HAL_TOKEN = 's3cret';
  const file = packageFile(`${kind}.config.example.json`);
  expect(await checkConfigFile(file)).toEqual({ file, kind });
});
