// What a stranger reads in the Temporal UI.
import { expect, test } from '@jest/globals';
import type { Execution } from '../support/in-process/execution.js';
import { LACKS_JQ, HAS_JQ } from '../support/in-process/environments.js';
import { TestSupervisor } from '../support/in-process/supervisor.js';

const rowsOf = (execution: Execution | undefined) =>
  execution?.rows
    .join('\n')
    .replace(/(?<=run |approval |plan-)\w{7}\b/g, 'ID')
    .replace(/\b[\da-f]{7}\b/g, 'COMMIT');

test('a gated run whose verify fails, and whose rejected work a person accepts', async () => {
  const app = { gates: [{ command: 'make lint' }], review: ['validator'] };
  const { hal, node } = await TestSupervisor.start({
    projects: { app },
    auto_intervention: { check_retries: 1 },
  });
  const id = await hal.startRun({ verify: 'npm test' });
  await node.endJob('gate-');
  await node.endTurn(id);
  await node.endJob('verify-', 1);
  await node.endJob('verify-base');
  await node.endTurn(id);
  await node.endJob('verify-');
  const [reviewer] = await hal.childrenOf(id);
  await node.callTool(reviewer.id, 'hal_verdict', { verdict: 'reject', findings: 'It drops errors.' });
  await node.endTurn(reviewer.id);
  await hal.give('approve', { id: (await hal.approvals())[0].id });

  const workflow = await hal.workflowOf(id);
  expect(workflow.args).toMatchObject([
    { project: 'app', node: 'box', goal: 'Add a feature', startedBy: 'ada' },
  ]);
  expect(workflow.result).toMatchObject({ state: 'done', verified: false, branch: 'main' });
  expect(rowsOf(workflow)).toMatchSnapshot();
});

test("a task's merge", async () => {
  const { hal, node } = await TestSupervisor.start();
  const { id } = await hal.give('plan run', {
    project: 'app',
    verify: 'npm test',
    tasks: [{ id: 'parser', prompt: 'Do it' }],
  });
  const [{ runId }] = (await hal.give('plan show', { id })).tasks;
  await node.endTurn(runId);
  await node.endJob('verify-');
  await node.endJob('merge-');
  expect(rowsOf(hal.temporal.ofType('checks')[0])).toMatchSnapshot();
});

test('a provisioning with an approval', async () => {
  const { hal, node } = await TestSupervisor.start({}, { manifest: { app: {} } });
  node.environment = LACKS_JQ;
  await hal.give('env check');
  await hal.give('approve', { id: (await hal.approvals())[0].id });
  node.environment = HAS_JQ;
  await node.endJob('');

  const [workflow] = hal.temporal.ofType('provision');
  expect(workflow?.args).toMatchObject([{ node: 'box', projects: ['app'] }]);
  expect(workflow?.result).toMatchObject([
    { project: 'app', command: 'apt-get install jq', approvedBy: 'ada', isInstalled: true },
  ]);
  expect(rowsOf(workflow)).toMatchSnapshot();
});

test('each wave of dependencies', async () => {
  const dependencies = { api: { depends_on: ['lib'] }, web: { depends_on: ['api'] } };
  const { hal, node } = await TestSupervisor.start({ dependencies }, { projects: ['lib', 'api', 'web'] });
  for (let wave = 0; wave < 2; wave++) {
    await hal.startRun({ project: 'lib' });
    for (let run = 0; run < 3; run++) await node.endTurn((await hal.give('runs')).items[0].id);
  }

  const waves = hal.temporal.ofType('dependencies');
  const started = [{ project: 'api' }, { project: 'web' }];
  expect(waves).toMatchObject([{ result: started }, { result: started }]);
  expect(waves[0]?.summary).toMatch(/^Build on lib at \w{7}$/);
  expect(rowsOf(waves[0])).toMatchSnapshot();
});
