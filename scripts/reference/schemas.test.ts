import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { Ajv } from 'ajv';
import { ConfigDocument } from '../../platform/config/document.js';
import { packageFile } from '../../platform/paths.js';

function problemsOf(name: string, value: unknown) {
  const schema = JSON.parse(readFileSync(packageFile(`schemas/${name}.schema.json`), 'utf8'));
  const validate = new Ajv({ strict: false, validateFormats: false, allErrors: true }).compile(schema);
  return validate(value) ? [] : (validate.errors ?? []).map(({ instancePath }) => instancePath);
}

test.each([
  ['supervisor.config', 'supervisor.config.example.json'],
  ['supervisor.config', 'examples/ai-os/supervisor.config.json'],
  ['agent.config', 'agent.config.example.json'],
  ['env-manifest', 'examples/ai-os/env-manifest.json'],
])('the schema of %s accepts %s', (name, file) => {
  expect(problemsOf(name, { $schema: 'any', ...ConfigDocument.read(packageFile(file)).values })).toEqual([]);
});

test('a value may be a variable or in quotes, and an id a number, as Hal takes them', () => {
  const config = {
    server: { auth_token: '${TOKEN}', port: '${PORT}', heartbeat_interval_sec: '0.5' },
    temporal: { address: 'Temporal.Example.com:7233' },
    auto_intervention: { kill_on_cost: { enabled: 'true' } },
    channels: { telegram: { bot_token: 't', channels: { alerts: -42 }, admins: ['${ME}'] } },
  };
  expect(problemsOf('supervisor.config', config)).toEqual([]);
});

test.each([
  ['supervisor.config', { server: { auth_token: 't', prot: 1 } }, '/server'],
  ['supervisor.config', { server: { auth_token: 't', port: 70_000 } }, '/server/port'],
  [
    'supervisor.config',
    { server: { auth_token: 't' }, teams: { red: { projects: 'a' } } },
    '/teams/red/projects',
  ],
  ['agent.config', { supervisor_url: 'hub' }, ''],
  ['env-manifest', { projects: { app: { tools: 'git' } } }, '/projects/app/tools'],
])('the schema of %s refuses %j', (name, value, path) => {
  expect(problemsOf(name, value)).toContain(path);
});
