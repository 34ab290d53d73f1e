import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { applyEdits, modify } from 'jsonc-parser';
import { packageFile } from '../../platform/paths.js';
import { depsCommand } from '../../protocol/commands/index.js';
import { Plan } from '../../protocol/records/plans.js';
import { Stack, TOKEN } from '../support/stack.js';

const LAYERS = ['ai-os-l0', 'ai-os-l1', 'ai-os-l2', 'ai-os-launcher'];

let stack: Stack;

/** Only the addresses are changed, to loopback. */
function localised(name: string, changes: Record<string, unknown>) {
  const file = stack.machine.path('example', name);
  let text = readFileSync(file, 'utf8');
  for (const [key, value] of Object.entries(changes))
    text = applyEdits(text, modify(text, key.split('.'), value, {}));
  writeFileSync(file, text);
  return file;
}

async function states() {
  const { items } = await stack.api.read(depsCommand.result, 'GET', '/dependencies');
  return items.map(({ project, state }) => `${project} ${state}`);
}

beforeAll(async () => {
  stack = await Stack.prepare();
  const { machine, ports } = stack;
  cpSync(packageFile('examples/ai-os'), machine.path('example'), { recursive: true });
  const config = localised('supervisor.config.json', {
    'server.host': '127.0.0.1',
    'server.port': ports.http,
    temporal: { port: ports.temporal, ui_port: ports.ui },
  });
  await machine.launch('hal-supervisor', ['--config', config], { HAL_TOKEN: TOKEN }).says(/Listening on/);
});
afterAll(() => stack.destroy());

test('the example gives the graph of six projects, and its two nodes have them all', async () => {
  expect(await states()).toEqual(
    ['ai-os-interfaces', ...LAYERS, 'ai-os-rom'].map((name) => `${name} no_node`),
  );

  await Promise.all(
    ['dev', 'build'].map((node) => {
      const config = localised(`${node}/agent.config.json`, {
        supervisor_url: stack.api.url,
        supervisor_pin: null,
        data_dir: 'data',
      });
      const env = { ...stack.machine.home(node), HAL_NODE_TOKEN: TOKEN };
      return stack.machine.launch('hal-agent', ['--config', config], env).says(/Connected to/);
    }),
  );
  expect(await states()).toEqual([
    'ai-os-interfaces idle',
    ...[...LAYERS, 'ai-os-rom'].map((name) => `${name} waiting`),
  ]);
  await stack.api.until(
    'the nodes to ask for their ten clones',
    async () =>
      (await stack.api.approvals()).filter(({ subject }) => subject.startsWith('repository')).length === 10,
  );
});

test("its templates fill in, and its plan is taken and waits for the node's environment", async () => {
  const shown = await stack.halctl('agent-md', 'show', 'ai-os-l1').finished();
  expect(shown.stdout).toMatch(/# ai-os-l1[^]*C\+\+ with faiss[^]*docs\/system_spec.md/);

  const { stdout } = await stack
    .halctl('plan', 'run', packageFile('examples/ai-os/plan.yaml'), '--json')
    .finished();
  const { id } = Plan.parse(JSON.parse(stdout));
  await stack.api.until('the first two tasks', async () => {
    const { tasks } = await stack.api.read(Plan, 'GET', `/plans/${id}`);
    return (
      tasks.map(({ reason, state }) => reason ?? state).join() === 'environment,environment,pending,pending'
    );
  });
});
