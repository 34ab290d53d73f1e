import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, jest, test } from '@jest/globals';
import * as z from 'zod';
import { AgentConfig } from '../../protocol/config/agent.js';
import { SupervisorConfig } from '../../protocol/config/supervisor.js';
import { packageFile } from '../paths.js';
import { checkConfigFile, findConfigFile } from './index.js';
import { keysOf, type Schema, unwrap } from './schema-keys.js';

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

describe.each([
  { kind: 'supervisor', heading: 'Supervisor', schema: SupervisorConfig },
  { kind: 'agent', heading: 'Agent', schema: AgentConfig },
])('the reference for the $kind', ({ kind, heading, schema }) => {
  const keys = leavesOf(schema, '');

  test('has an example that loads', async () => {
    process.env.HAL_TOKEN = 's3cret';
    const file = packageFile(`${kind}.config.example.json`);
    expect(await checkConfigFile(file)).toEqual({ file, kind });
  });

  test('lists exactly the keys', () => {
    const documented = rowsUnder(heading).map(([key]) => key);
    expect(new Set(documented)).toEqual(new Set(keys));
  });
});

function keyIn(section: string | undefined, name: string): string {
  return section ? `${section}.${name}` : name;
}

function leavesOf(schema: Schema, key: string): string[] {
  if (schema instanceof z.ZodArray) return leavesOf(unwrap(schema.element), `${key}[]`);
  if (schema instanceof z.ZodRecord) return leavesOf(unwrap(schema.valueType), `${key}.NAME`);

  const children = [...keysOf(schema)];
  const repeatsGlobalSection = key === 'projects.NAME.auto_intervention';
  if (children.length === 0 || repeatsGlobalSection) return [key];
  return children.flatMap(([name, child]) => leavesOf(child, keyIn(key, name)));
}

/** The cells of the table under a heading of the page, without the header and the backticks. */
function rowsUnder(heading: string): string[][] {
  const page = readFileSync(packageFile('docs/configuration.md'), 'utf8').replaceAll('`', '');
  const section = page.split('\n## ').find((text) => text.startsWith(`${heading}\n`)) ?? '';
  const rows = section.split('\n').filter((line) => line.startsWith('|'));
  return rows.slice(2).map((row) =>
    row
      .slice(1)
      .split('|')
      .map((cell) => cell.trim()),
  );
}
