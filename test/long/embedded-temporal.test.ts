import { existsSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import Database from 'better-sqlite3';
import { behindProxy, startForwardProxy } from '../support/forward-proxy.js';
import { byPrompt, REPORT_DONE } from '../support/model.js';
import { Stack } from '../support/stack.js';

const HOUR_SEC = 60 * 60;

let stack: Stack;
let database: string;

beforeAll(async () => {
  stack = await Stack.prepare();
  database = stack.machine.path('hal', 'supervisor', 'temporal', 'temporal.db');
});
afterEach(() => stack.supervisor.stop());
afterAll(() => stack.destroy());

/** Starts the supervisor, and waits until it has set up a server that works. */
async function expectRetention(retention_days: number, seconds: number) {
  await stack.startSupervisor({ config: { retention_days } });
  await stack.withTemporal(async ({ workflowService }) => {
    await stack.api.until(`a retention of ${seconds} s`, async () => {
      const { config } = await workflowService.describeNamespace({ namespace: 'default' });
      return Number(config?.workflowExecutionRetentionTtl?.seconds) === seconds;
    });
    await workflowService.countWorkflowExecutions({ namespace: 'default' });
  });
}

function execute(statements: string) {
  new Database(database).exec(statements).close();
}

test('retention follows retention_days, also when that changes, down to the hour that Temporal demands', async () => {
  await expectRetention(90, 90 * 24 * HOUR_SEC);
  await stack.supervisor.stop();
  await expectRetention(0.001, HOUR_SEC);
});

test.each([
  ['disk image is malformed', () => truncateSync(database, 40_000)],
  ['file is not a database', () => writeFileSync(database, 'Something else.\n'.repeat(1000))],
  ['no such table: namespaces', () => execute('DROP TABLE namespaces')],
])('a database that stops the start is moved aside: %s', async (reason, damage) => {
  execute('PRAGMA wal_checkpoint(TRUNCATE)');
  damage();
  const damaged = readFileSync(database);

  await expectRetention(2, 48 * HOUR_SEC);
  expect(stack.supervisor.output).toContain(`(${reason}). It is now ${database}.damaged`);
  expect(readFileSync(`${database}.damaged`).equals(damaged)).toBe(true);
});

test('a first start that is cut off leaves nothing that the next one would use', async () => {
  const { machine } = stack;
  const cutOff = machine.path('cut-off-temporal');
  const script = `#!/bin/sh\ncase "$*" in *--help) exit;; esac\ncp ${database}.half ${database}\nkill -9 $PPID\n`;
  writeFileSync(cutOff, script, { mode: 0o755 });
  // Temporal would get ready on this half of its schema.
  execute(`DROP TABLE executions_visibility; VACUUM INTO '${database}.half'`);
  rmSync(database);

  await machine.launch('hal-supervisor', ['--config', stack.supervisorConfig()], { TEMPORAL_CLI: cutOff })
    .exited;
  expect(existsSync(database)).toBe(true);
  await expectRetention(3, 72 * HOUR_SEC);
});

test('a server that fails for another reason keeps its database', async () => {
  const { machine } = stack;
  const failing = machine.path('failing-temporal');
  writeFileSync(failing, '#!/bin/sh\necho "database or disk is full (13)"\nexit 1\n', { mode: 0o755 });

  const supervisor = machine.launch('hal-supervisor', ['--config', stack.supervisorConfig()], {
    TEMPORAL_CLI: failing,
  });
  expect(await supervisor.finished()).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('disk is full'),
  });
  expect(existsSync(database)).toBe(true);
});

test('behind a proxy a run gets done: the node and halctl go through it, and nothing for this machine does', async () => {
  const proxy = await startForwardProxy();
  const proxied = await Stack.prepare({ projects: { app: {} } });
  try {
    const { machine, api, ports } = proxied;
    const url = behindProxy(api.url);
    Object.assign(machine.env, proxy.env, { https_proxy: proxy.env.HTTPS_PROXY });
    machine.teach('app', byPrompt([REPORT_DONE]));
    await proxied.startSupervisor();
    await proxied.startAgent({ agent: { supervisor_url: url } });
    await api.reaches((await api.start('app')).id, 'done');

    expect((await proxied.halctl('nodes', '--url', url).finished()).stdout).toContain('node-1');
    expect(new Set(proxy.served)).toEqual(new Set([`CONNECT ${ports.http}`, `GET ${ports.http}`]));
    expect(proxy.refused.filter((request) => /127\.0\.0\.1|localhost/.test(request))).toEqual([]);
  } finally {
    await proxied.destroy();
    proxy.close();
  }
});
