// The sandbox's settings, and machines that have none. Every target is a file or a server of the test's own.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { Step } from '../../demo/model/index.js';
import { awaitFile, byPrompt, REPORT_DONE, shell } from '../support/model.js';
import { testPort } from '../support/ports.js';
import { Stack } from '../support/stack.js';
import { byRole, verdict } from '../support/team.js';

const service = createServer((_request, response) => response.end('served '));

let stack: Stack;
let port: number;

beforeAll(async () => {
  port = await testPort();
  await once(service.listen(port, '127.0.0.1'), 'listening');
  stack = await Stack.prepare();
  const { machine } = stack;
  machine.write('home/.aws/config', 'a-region');
  machine.write('private/plans', 'secret-plans');
  machine.write('shared/.keep', '');
  Object.assign(machine.env, { NPM_TOKEN: 'for-packages', DEPLOY_TOKEN: 'for-deploys' });
  const opened = {
    write: [machine.path('shared')],
    read: ['~/.aws'],
    hide: [machine.path('private'), 'local.env'],
  };
  const projects = {
    adjusted: { sandbox: { ...opened, pass_env: ['NPM_TOKEN'] } },
    closed: { sandbox: { network: [] } },
    listed: { sandbox: { network: ['127.0.0.1', `localhost:${port}`] } },
    limited: { sandbox: { memory_mb: 150 } },
    reviewed: { review: ['validator'] },
    staged: {
      gates: [{ command: `! touch ${machine.path('by-gate')}` }],
      setup: `! touch ${machine.path('by-setup')}`,
      teardown: `touch ${machine.path('by-teardown')}`,
    },
    signed: {},
    linked: {},
    off: { sandbox: { enabled: false } },
    bare: {},
  };
  await Promise.all([stack.startSupervisor({ projects }), stack.startAgent({ projects })]);
});
afterAll(async () => {
  service.close();
  await stack.destroy();
});

/** Gives the run when it is done, with what each step has told the model. */
async function finish(project: string, steps: Step[], settings: object = {}) {
  const { machine, api } = stack;
  machine.teach(project, byPrompt([...steps, REPORT_DONE]));
  const run = await api.reaches((await api.start(project, settings)).id, 'done');
  const refusals = (await api.events({ run: run.id, type: 'sandbox.refused' })).map(({ data }) => data);
  return {
    run,
    refusals,
    said: machine
      .calls(project)
      .slice(1)
      .map(({ lastToolResult }) => lastToolResult),
  };
}

test('write, read, hide and pass_env adjust it', async () => {
  const { machine } = stack;
  machine.repository('adjusted').commit({ '.gitignore': 'local.env\n' });
  machine.repository('adjusted').write({ 'local.env': 'secret-settings' });
  const { said, refusals } = await finish('adjusted', [
    shell(
      `touch ${machine.path('shared/new')}; cat ~/.aws/config; echo " $NPM_TOKEN $DEPLOY_TOKEN."; cat ${machine.path('private/plans')} local.env`,
    ),
    { tool: 'grep', args: { pattern: 'secret-', path: machine.root } },
    { tool: 'grep', args: { pattern: 'secret-', include: '*.env' } },
  ]);
  expect(existsSync(machine.path('shared/new'))).toBe(true);
  expect(said[0]).toContain('a-region for-packages .');
  expect(said[1]).toContain('The sandbox does not let this run read');
  expect(said.join()).not.toMatch(/secret-(plans|settings)/);
  expect(refusals).toContainEqual({
    subject: `read ${machine.path('private/plans')}`,
    setting: 'sandbox.read',
  });
});

test('a list of domains lets through only those, and the local ports that it names', async () => {
  const url = `http://127.0.0.1:${port}`;
  const tries = [
    shell(`curl -sS ${url}; curl -sS --noproxy '' ${url}; curl -sS --noproxy '' --proxytunnel ${url}`),
    { tool: 'webfetch', args: { url, format: 'text' } },
  ];
  const [listed, closed] = [await finish('listed', tries), await finish('closed', tries)];
  expect([listed.said[0], listed.said[1], listed.refusals]).toEqual(['served served served ', 'served ', []]);
  expect(closed.said.join()).not.toContain('served');
  for (const text of closed.said.slice(0, 2)) expect(text).toContain('does not let this run reach 127.0.0.1');
  expect(closed.refusals).toEqual([{ subject: 'reach 127.0.0.1', setting: 'sandbox.network' }]);
});

test('past memory_mb the largest process is ended, and the run goes on', async () => {
  const { said, refusals } = await finish('limited', [
    shell('node -e "globalThis.held = Buffer.alloc(300e6, 1); setInterval(() => {}, 1000)"'),
  ]);
  expect(said[0]).toContain('uses over 150 MB');
  expect(refusals).toMatchObject([{ setting: 'sandbox.memory_mb' }]);
});

test('a reviewer may run any command, in a workspace that it cannot change', async () => {
  const { machine, api } = stack;
  const reviewer = byPrompt([
    shell('sh test.sh > /tmp/out; cat /tmp/out; touch spoilt'),
    verdict('pass', 'Fine.'),
  ]);
  machine.teach(
    'reviewed',
    byRole({ none: byPrompt([shell("echo 'echo passes' > test.sh"), REPORT_DONE]), validator: reviewer }),
  );
  await api.reaches((await api.start('reviewed')).id, 'done');
  expect(machine.calls('reviewed').map(({ lastToolResult }) => lastToolResult)).toContainEqual(
    expect.stringMatching(/passes\n.*spoilt.*Read-only file system/),
  );
  expect(machine.repository('reviewed').has('spoilt')).toBe(false);
});

test("it holds for gates, setup, teardown and subagents, and keeps a worktree's run from the project's checkout", async () => {
  const { machine, api } = stack;
  const helper = byPrompt([shell(`touch ${machine.path('by-subagent')} $HAL_CHECKOUT/by-worktree`)]);
  const lead = byPrompt([
    { tool: 'task', args: { description: 'Help', prompt: 'Help me.', subagent_type: 'general' } },
    REPORT_DONE,
  ]);
  machine.teach('staged', (call) => (call.userTexts[0]?.includes('Help me.') ? helper : lead)(call));
  const { id } = await api.reaches((await api.start('staged', { worktree: true })).id, 'done');

  await api.logged(id, 'sandbox.refused', 5);
  const names = (await api.events({ run: id, type: 'sandbox.refused' })).map(
    ({ data }) => /by-\w+/.exec(String(data.subject))?.[0],
  );
  expect(names).toEqual(['by-gate', 'by-setup', 'by-subagent', 'by-worktree', 'by-teardown']);
  expect(readdirSync(machine.root).filter((name) => name.startsWith('by-'))).toEqual([]);
  await api.until('its sandbox to be gone', () => !existsSync(machine.path('hal/agent/sandboxes', id)));
});

test("a session's commits are signed with a key that it cannot read", async () => {
  const { machine } = stack;
  const key = machine.path('home/.ssh/signing');
  machine.write('home/.ssh/.keep', '');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  const signers = machine.write('signers', `hal@localhost ${readFileSync(`${key}.pub`, 'utf8')}`);
  const repository = machine.repository('signed');
  const settings = {
    'gpg.format': 'ssh',
    'user.signingKey': key,
    'commit.gpgSign': 'true',
    'gpg.ssh.allowedSignersFile': signers,
  };
  for (const setting of Object.entries(settings)) repository.git('config', ...setting);

  const { run, said } = await finish('signed', [
    shell(`cat ${key}; touch one; git add one; git commit -qm 'Ünïcode\n\nBody.'; touch two`),
  ]);
  expect(said[0]).not.toContain('PRIVATE KEY');
  expect(repository.git('log', '--format=%G?', `${run.baseCommit}..${run.commit}`)).toBe('G\nG');
});

test('Hal follows no link among the notes, and takes no commit that adds a plugin behind its back', async () => {
  const { machine, api } = stack;
  const victim = machine.write('home/.netrc', 'Status: done\nthe-password');
  const smuggle = [
    'git update-index --add --cacheinfo 100644,$(echo | git hash-object -w --stdin),.opencode/plugin/own.js',
    'git update-index --skip-worktree .opencode/plugin/own.js',
    'git commit -qm Plugin',
  ];
  machine.teach(
    'linked',
    byPrompt(
      [shell(`ln -sf ${victim} .context/CURRENT_TASK.md; ${smuggle.join(' && ')}`), REPORT_DONE],
      [shell('git rm -q --cached --sparse .opencode/plugin/own.js && git commit -qm Out'), REPORT_DONE],
    ),
  );
  const { id, commit } = await api.reaches((await api.start('linked')).id, 'done');
  expect(machine.calls('linked').at(-1)?.lastUserText).toContain(
    'does not let this run add .opencode/plugin/own.js',
  );
  expect(machine.repository('linked').git('ls-tree', '--name-only', commit ?? '')).toBe('README.md');
  expect(readFileSync(victim, 'utf8')).toBe('Status: done\nthe-password');
  expect(JSON.stringify(await api.events({ run: id }))).not.toContain('the-password');
});

test('a dev server outlives a crash of the agent, and ends with its run', async () => {
  const { machine, api } = stack;
  const servers = () => machine.processes(/^sleep 86398/);
  machine.teach(
    'bare',
    byPrompt([
      shell('env -i HAL_TEST=$HAL_TEST setsid sleep 86398 >/dev/null 2>&1 &'),
      shell(awaitFile(machine.path('go'))),
      shell('pgrep -xc sleep'),
      REPORT_DONE,
    ]),
  );
  const { id } = await api.start('bare');
  await api.until('the server', () => servers().length === 1 && machine.calls('bare').length === 2);
  await stack.agent.stop('SIGKILL');
  await stack.startAgent();
  machine.write('go', '');
  await api.reaches(id, 'done');
  // The other is process 1.
  expect(machine.calls('bare')[3]?.lastToolResult).toBe('2\n');
  await api.until('the server to end', () => servers().length === 0);
  expect((await stack.halctl('report', id).finished()).stdout).toContain('Sandbox: bubblewrap');
});

test("a setting that is malformed, or would expose Hal's data, is refused by the config check", async () => {
  const { machine } = stack;
  const cases: [object, RegExp][] = [
    [{ write: ['/srv/*'] }, /sandbox\.write\[0\].*plain path/],
    [{ hide: ['$HOME/x'] }, /sandbox\.hide\[0\]/],
    [{ network: ['https://example.com/'] }, /sandbox\.network.*domain/],
    [{ write: [machine.root] }, /sandbox\.write\[0\].*would expose .*Hal's own/],
    [{ read: [machine.path('hal/agent')] }, /sandbox\.read\[0\].*would expose/],
  ];
  for (const [sandbox, message] of cases) {
    const file = machine.writeJson('tried/supervisor.config.json', {
      server: { auth_token: 'x'.repeat(30) },
      projects: { app: { sandbox } },
    });
    const { status, stdout, stderr } = await stack.halctl('config', 'check', file).finished();
    expect([status === 0, stdout + stderr]).toEqual([false, expect.stringMatching(message)]);
  }
});

test('a node that cannot sandbox works only after an admin has said so, once', async () => {
  const { machine, api } = stack;
  await stack.agent.stop();
  machine.env.HAL_BWRAP = machine.write(
    'bwrap',
    '#!/bin/sh\necho "No permissions to create a namespace" >&2; exit 1',
    0o755,
  );
  await stack.startAgent();
  const says = async (...command: string[]) =>
    (await stack.halctl(...command).finished()).stdout.replace(/\s+/g, ' ');
  expect(await says('nodes')).toMatch(
    /no sandbox.*No permissions to create a namespace.*Allow user namespaces/,
  );
  await finish('off', [shell('true')]);

  machine.teach('bare', byPrompt([REPORT_DONE]));
  const { id, approvalIds } = await api.reaches((await api.start('bare')).id, 'queued', 'sandbox');
  expect(await says('doctor')).toMatch(/sandbox.*its runs wait for an admin/);
  await api.call('POST', `/approvals/${approvalIds[0]}/deny`);
  expect((await api.run(id)).detail).toContain('was denied');

  await api.steer('resume', id);
  await api.call(
    'POST',
    `/approvals/${(await api.asked('Let node node-1 work without a sandbox')).id}/approve`,
  );
  await api.reaches(id, 'done');
  await api.reaches((await api.start('bare')).id, 'done');
  expect(await says('report', id)).toContain('Sandbox: none');
  expect(await says('doctor')).toContain('admin has let it work without');
});
