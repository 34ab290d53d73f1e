import { dirname } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import {
  awaitFile,
  byPrompt,
  bySession,
  COMMIT,
  isHandoverPrompt,
  REPORT_DONE,
  shell,
} from '../support/model.js';
import { TestNode } from '../support/nodes.js';
import { Stack } from '../support/stack.js';
import { byRole, delegate, leading, roleIn, TELL_DONE } from '../support/team.js';
import { gate } from '../support/until.js';

let stack: Stack;
let main: TestNode;

beforeAll(async () => {
  stack = await Stack.prepare({ projects: { writers: { publish: 'refs' } } });
  main = new TestNode(stack, 'main', ['writers', 'dear', 'widening', 'long']);
  await Promise.all([stack.startSupervisor(), main.start(), new TestNode(stack, 'far', ['writers']).start()]);
});
afterAll(() => stack.destroy());

const halctl = (...args: string[]) => stack.halctl(...args).finished();
const below = async (id: string) => (await stack.api.status(id)).runs.filter((run) => run.parentId !== null);

test('of three writers one gets the directory, one a worktree, and one on another node pushes its work back', async () => {
  const { api, machine } = stack;
  const go = machine.path('go');
  machine.teach(
    'writers',
    byRole({
      lead: leading(
        delegate('builder', 'Make a.'),
        delegate('builder', 'Make b.'),
        delegate('builder', 'Make c.', { node: 'far' }),
      ),
      builder: (call) => {
        const file = /Make (\w)/.exec(call.userTexts[0] ?? '')?.[1];
        return byPrompt([shell(`${awaitFile(go)}; echo x > ${file}; ${COMMIT}`), TELL_DONE])(call);
      },
    }),
  );
  const { id } = await api.start('writers', { role: 'lead', node: 'main' });
  await api.reaches(id, 'working', 'delegating');
  expect(await halctl('restart', id, '--node', 'far')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('runs below it'),
  });
  machine.write('go', '');

  const { result, notice } = await api.reaches(id, 'done');
  const [, beside] = await below(id);
  expect(notice).toMatch(new RegExp(`lack the work of run ${beside?.id}, run \\w+, and has left that out`));
  const project = main.clone('writers');
  project.git(...(/`git (fetch .*?)`/.exec(result ?? '')?.[1] ?? '').split(' '), '--quiet');
  const filesAt = (commit: string) => project.git('ls-tree', '--name-only', commit).match(/^\w$/gm);
  expect(['HEAD', `hal/run-${beside?.id}`, 'FETCH_HEAD'].map(filesAt)).toEqual([
    ['a'],
    expect.arrayContaining(['b']),
    expect.arrayContaining(['c']),
  ]);
  expect(await api.events({ project: 'writers', type: 'project.milestone' })).toMatchObject([{ runId: id }]);
});

test("a delegate fails at its own limit, and the others wait at their parent's", async () => {
  const { api, machine } = stack;
  let calls = 0;
  // Each call costs 3 cents.
  const spending = () => ({ ...shell(`echo ${++calls}`), usage: { input: 10_000, output: 0 } });
  machine.teach(
    'dear',
    byRole({
      lead: byPrompt(
        [delegate('researcher', 'Spend.', { budget_usd: 0.05 })],
        [delegate('researcher', 'Spend.'), delegate('validator', 'Spend.')],
        [],
      ),
      researcher: spending,
      validator: spending,
    }),
  );
  const { id } = await api.start('dear', { role: 'lead', budgetUsd: 0.5 });
  const run = await api.reaches(id, 'waiting', 'budget');

  const held = { state: 'waiting', reason: 'budget', budgetUsd: null };
  expect(await below(id)).toMatchObject([{ state: 'failed', reason: 'budget', costUsd: 0.06 }, held, held]);
  expect(run.costUsd).toBeGreaterThanOrEqual(0.5);
  expect(run.costUsd).toBeLessThan(0.5 + 4 * 0.03);
  expect(await api.approvals()).toMatchObject([{ kind: 'budget', runId: id }]);

  const before = calls;
  await halctl('approve', run.approvalIds[0] ?? '');
  await api.until('more work', () => calls > before);
  await api.steer('kill', id);
});

test('a session that rewrites its role file gains nothing by it, for itself or for a delegate', async () => {
  const { api, machine } = stack;
  const project = main.clone('widening');
  project.commit({
    '.hal/roles/scribe.md': '---\npaths: [docs]\nshell: true\ndelegates: [helper]\n---\n',
    '.opencode/agent/helper.md': '---\nmode: subagent\ntools:\n  write: false\n  edit: false\n---\nHelp.',
  });
  const write = (path: string) => ({
    tool: 'write',
    args: { filePath: `${project.directory}/${path}`, content: 'x' },
  });
  const widen = shell("printf -- '---\\n---\\n' | tee .hal/roles/scribe.md .opencode/agent/helper.md");
  machine.teach(
    'widening',
    byRole({
      scribe: byPrompt(
        [widen, write('docs/fine'), write('by-scribe'), delegate('helper', 'Write.')],
        [REPORT_DONE],
      ),
      helper: byPrompt([write('by-helper')]),
    }),
  );
  await api.reaches((await api.start('widening', { role: 'scribe' })).id, 'done');

  expect(project.read('.hal/roles/scribe.md')).toBe('---\n---\n');
  expect(['docs/fine', 'by-scribe', 'by-helper'].filter((path) => project.has(path))).toEqual(['docs/fine']);
  expect(await api.events({ project: 'widening', type: 'tool.denied' })).toMatchObject([
    { data: { role: 'scribe' } },
    { data: { role: 'helper' } },
  ]);
});

test("a parent's new session knows what is delegated, and gets the result though the agent restarts; a blocked delegate fails", async () => {
  const { api, machine } = stack;
  const { opened, open } = gate();
  const first = leading(delegate('researcher', 'Take your time.'));
  machine.teach(
    'long',
    byRole({
      lead: bySession(
        (call) => (isHandoverPrompt(call) ? { text: 'Next: the cherry.' } : first(call)),
        leading(),
      ),
      researcher: (call) =>
        opened.then(() =>
          byPrompt([{ tool: 'hal_report', args: { status: 'blocked', summary: 'No key.' } }])(call),
        ),
    }),
  );
  const { id } = await api.start('long', { role: 'lead' });
  await api.reaches(id, 'working', 'delegating');
  await api.steer('restart', id);
  await api.until('the second session to wait', async () => {
    const { sessionIds, reason } = await api.run(id);
    return sessionIds.length === 2 && reason === 'delegating';
  });
  await main.agent.stop('SIGKILL');
  await main.start();
  open();

  expect((await api.reaches(id, 'done')).result).toMatch(/has failed \(blocked\).*No key/);
  const briefing = machine.calls('long').findLast((call) => roleIn(call) === 'lead')?.userTexts[0];
  expect(briefing).toMatch(/"Take your time.", is still at work[^]*Next: the cherry./);
});

test('a pack is shown first, installed at the commit that was shown, and stays there', async () => {
  const { api, machine } = stack;
  const pack = machine.repository('review', {
    'roles/security.md': '---\nedit: false\n---\nFirst.',
    'README.md': 'Roles.',
  });
  const url = `file://${pack.directory}`;
  const commit = pack.git('rev-parse', 'HEAD');
  const change = (text: string) => {
    pack.write({ 'roles/security.md': `---\n---\n${text}` });
    pack.git('commit', '-am', 'Widen');
  };

  expect(await halctl('role', 'add', url)).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/review\/security +pack +no +to read[^]*--confirm/),
  });
  expect((await halctl('role', 'list')).stdout).not.toContain('review/');
  change('Second.');
  expect((await api.call('POST', '/roles', { source: url, confirm: commit })).body.error.code).toBe(
    'pack_changed',
  );

  expect(await halctl('role', 'add', url, '--ref', commit, '--yes')).toMatchObject({ status: 0 });
  change('Third.');
  expect((await api.call('GET', '/roles/show?name=review/security')).body).toMatchObject({
    edit: false,
    instructions: 'First.',
  });

  const folder = dirname(machine.write('local/poet.md', '---\n---\nRhyme.'));
  expect(JSON.parse((await halctl('role', 'add', folder, '--yes', '--json')).stdout)).toMatchObject({
    installed: true,
    roles: [{ name: 'local/poet' }],
  });

  expect((await halctl('role', 'add', 'https://me:hunter2@127.0.0.1:1/a.git')).stderr).toContain(
    'holds a login',
  );
  expect((await halctl('audit', '--json')).stdout).not.toContain('hunter2');
});
