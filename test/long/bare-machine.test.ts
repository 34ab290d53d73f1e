import { existsSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { installAgent } from '../support/installer.js';
import { awaitFile, byPrompt, REPORT_DONE, shell } from '../support/model.js';
import { Stack } from '../support/stack.js';

let stack: Stack;
afterAll(() => stack.destroy());

test('an empty directory comes to a finished run, though the supervisor and then the agent are killed on the way', async () => {
  stack = await Stack.prepare();
  const { machine, api } = stack;
  const remote = machine.repository('origin', { 'AGENTS.md': 'The repository says: indent with tabs.\n' });
  const [directory, tools, installs] = [
    machine.path('node/app'),
    machine.path('tools'),
    machine.path('installs'),
  ];
  const install = `echo once >> ${installs}; ${awaitFile(machine.path('finish-install'))}; cp ${machine.path('widget')} ${tools}; echo Installed widget`;
  mkdirSync(directory, { recursive: true });
  mkdirSync(tools);
  machine.write('widget', '#!/bin/sh\necho "widget 2.1.0"\n', 0o755);
  machine.write('templates/app/AGENT.md', '# {{project_name}}\nThe fleet says: {{motto}}\n');
  machine.write('templates/docs/INTERFACE.md', 'The interface.\n');
  machine.writeJson('env-manifest.json', {
    version: '1.0',
    projects: {
      app: {
        runtime: { node: '>=20', widget: '^2' },
        env_vars: { PATH: tools },
        agent_config: {
          'AGENT.md': 'templates/app/AGENT.md',
          required_docs: ['INTERFACE.md'],
          variables: { motto: 'measure twice' },
        },
        git: { remote: remote.directory, branch: 'main', hooks: ['pre-commit'] },
        install: { widget: install },
      },
    },
  });
  machine.teach('app', byPrompt([shell('widget > built.txt'), REPORT_DONE]));
  await stack.startSupervisor();

  // Steps 1 to 6: the installer, the config, the start, the connection, the manifest and the check.
  const startAgent = await installAgent(stack, {
    prefix: machine.path('prefix'),
    inviteArgs: ['--project', `app=${directory}`],
    installerArgs: ['--name', 'fresh'],
  });
  const firstAgent = startAgent();
  const [clone, widget] = [await api.asked('repository'), await api.asked('widget')];
  expect(clone.detail).toContain(
    `git clone --recurse-submodules --branch main -- ${remote.directory} ${directory}`,
  );
  expect(widget).toMatchObject({
    kind: 'provision',
    node: 'fresh',
    runId: null,
    detail: expect.stringContaining(install),
  });

  const run = await api.start('app', { verify: 'widget | grep 2.1 && grep 2.1 built.txt' });
  expect(run).toMatchObject({ state: 'queued', reason: 'environment' });

  // Steps 7 to 9. The clone is approved by itself, and the safe fixes follow it.
  expect(await stack.halctl('approve', 'provision', 'fresh', 'repository').finished()).toMatchObject({
    status: 0,
  });
  await api.until('the hook', () => existsSync(join(directory, '.git/hooks/pre-commit')));
  expect(readFileSync(join(directory, 'AGENT.md'), 'utf8')).toBe('# app\nThe fleet says: measure twice\n');
  expect(readFileSync(join(directory, 'docs/INTERFACE.md'), 'utf8')).toBe('The interface.\n');
  expect(existsSync(join(directory, '.context/DECISIONS.md'))).toBe(true);
  expect(statSync(join(directory, '.git/hooks/pre-commit')).mode & 0o100).toBe(0o100);

  await stack.supervisor.stop('SIGKILL');
  await stack.startSupervisor();
  expect(await api.approvals()).toEqual([widget]);

  const workflowId = await stack.withTemporal(async (client) => {
    const query = "WorkflowType = 'provision' AND ExecutionStatus = 'Running'";
    const id = await api.until('the workflow', async () => {
      for await (const workflow of client.workflow.list({ query })) return workflow.workflowId;
      return undefined;
    });
    const handle = client.workflow.getHandle(id);
    await handle.signal('approve', { why: 'forged', approvalId: widget.id, package: 'widget' });
    await api.until('the signal to be read, and the workflow to wait again', async () => {
      const events = (await handle.fetchHistory()).events ?? [];
      const forged = events.findLast(
        (event) => event.workflowExecutionSignaledEventAttributes?.signalName === 'approve',
      );
      const isTaken = events.some(
        (event) =>
          Number(event.workflowTaskCompletedEventAttributes?.startedEventId) > Number(forged?.eventId),
      );
      // A read is a local activity, which leaves a marker.
      return isTaken && events.at(-1)?.markerRecordedEventAttributes;
    });
    return id;
  });
  expect(await api.approvals()).toEqual([widget]);
  expect(existsSync(installs)).toBe(false);

  // Step 10, with the agent killed in the middle of the install.
  expect(await stack.halctl('approve', 'provision', '--all-nodes', 'widget').finished()).toMatchObject({
    status: 0,
  });
  await api.until('the install to begin', () => existsSync(installs));
  await firstAgent.stop('SIGKILL');
  await startAgent().says(/Connected to/);
  expect(await api.run(run.id)).toMatchObject({ state: 'queued' });
  machine.write('finish-install', '');

  // Step 11.
  expect(await api.reaches(run.id, 'done')).toMatchObject({ verified: true, notice: null });
  expect(readFileSync(installs, 'utf8')).toBe('once\n');
  expect(await api.environment('app', () => true)).toMatchObject({ status: 'ready', drift: [], needs: [] });
  expect(machine.calls('app')[0]?.systemText).toMatch(/indent with tabs[^]*measure twice/);

  const events = await api.events({ project: 'app' });
  const count = (type: string) => events.filter((event) => event.type === type).length;
  expect(['env.provision.manual_required', 'agent-md.updated', 'env.ready'].map(count)).toEqual([2, 1, 1]);
  expect(
    events.filter(({ type }) => type === 'env.provision.complete').map(({ data }) => data.installed),
  ).toEqual([null, 'repository', 'widget']);
  expect(events.find(({ data }) => data.jobId === `install-${widget.id}` && data.outcome)?.data.output).toBe(
    'Installed widget',
  );

  const history = await stack.withTemporal(async (client) => {
    await client.workflow.getHandle(workflowId).result();
    return client.workflow.getHandle(workflowId).fetchHistory();
  });
  const signals = history.events?.map((event) => event.workflowExecutionSignaledEventAttributes?.signalName);
  expect(signals?.filter((name) => name === 'approve')).toHaveLength(3);
});
