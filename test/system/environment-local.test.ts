import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Machine } from '../support/machine.js';

let machine: Machine;

beforeAll(async () => {
  machine = await Machine.create();
  machine.writeJson('agent.config.json', {
    supervisor_url: 'hub:8420',
    auth_token: '${NOT_SET_HERE}',
    name: 'laptop',
    projects: [{ name: 'app', directory: machine.repository('app').directory }],
  });
  machine.write('templates/AGENT.md', 'Rules of {{project_name}}\n');
  machine.writeJson('env-manifest.json', {
    projects: { app: { runtime: { node: '>=20' }, git: { hooks: ['pre-commit'] } } },
  });
});
afterAll(() => machine.destroy());

async function expectOutput(line: string, status: number, output: RegExp) {
  const result = await machine.launch('halctl', line.split(' ')).finished();
  expect(result.stdout + result.stderr).toMatch(output);
  expect(result.status).toBe(status);
}

test('with no supervisor, halctl checks and provisions this machine', async () => {
  const repository = machine.repository('app');
  await expectOutput('env check', 1, /app on laptop: missing[^]*node +pass[^]*AGENT.md +fail/);
  await expectOutput('env drift', 0, /AGENT.md +missing/);
  await expectOutput('env provision --dry-run', 0, /Would create AGENT.md/);
  expect(repository.has('AGENT.md')).toBe(false);

  await expectOutput('env provision --project app', 0, /Did create .git\/hooks\/pre-commit/);
  await expectOutput('env provision', 0, /ready\n +Nothing to change/);
  await expectOutput('env status --json', 0, /"node":"laptop".*"status":"ready"/);
  await expectOutput('env manifest', 0, /"node": ">=20"/);
});

test('AGENT.md is shown, compared and synced', async () => {
  machine.write('templates/AGENT.md', 'New rules of {{project_name}}\n');
  await expectOutput('agent-md show app', 0, /^New rules of app\n$/);
  await expectOutput('agent-md diff app', 0, /-New rules of app\n\+Rules of app/);
  await expectOutput('agent-md sync', 0, /Did update AGENT.md/);
  await expectOutput('agent-md diff app', 0, /matches its template/);
});

test('--local needs no supervisor though one is named, and bad input says what to do', async () => {
  await expectOutput('env check --local --url 127.0.0.1:1', 0, /app on laptop: ready/);
  await expectOutput('env check --project ap', 1, /Did you mean "app"/);
  await expectOutput('env check --node build-1', 2, /only a supervisor can reach build-1/);
  machine.write('bad.json', '{ "version": "1.0", "projects": { "app": { "runtime": { "java": "new" } } } }');
  await expectOutput('env check --manifest bad.json', 1, /bad.json:1: projects.app.runtime.java is "new"/);
  await expectOutput('config check env-manifest.json', 0, /is a valid manifest/);
});
