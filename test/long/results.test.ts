import { afterAll, beforeAll, expect, test } from '@jest/globals';
import {
  byCall,
  byPrompt,
  bySession,
  COMMIT,
  COMPACT,
  REPORT_DONE,
  setStatus,
  shell,
} from '../support/model.js';
import { remoteOf, TestNode } from '../support/nodes.js';
import { GIT_IDENTITY } from '../support/repository.js';
import { GITHUB_TOKEN } from '../support/secrets.js';
import { Stack } from '../support/stack.js';
import { byRole, roleIn, verdict } from '../support/team.js';

const PROJECTS = {
  repaired: { verify: 'sh check.sh', review: ['validator'] },
  rejected: { review: ['validator'] },
  silent: { review: ['validator'] },
  leaking: { publish: 'refs' },
  gated: {
    gates: [
      { file: 'PLAN.md' },
      { command: 'test -e built', level: 'soft', remedy: 'Run make' },
      { milestone: 'unbuilt', level: 'warn' },
    ],
  },
  learning: {},
  stranger: {},
};

let stack: Stack;
let node: TestNode;

beforeAll(async () => {
  stack = await Stack.prepare({ projects: PROJECTS });
  remoteOf(stack, 'repaired', { 'check.sh': 'test -e sum.js\n', 'sum.test.js': "test('adds', () => {});\n" });
  node = new TestNode(stack, 'main', Object.keys(PROJECTS), { max_runs: 1 });
  await Promise.all([stack.startSupervisor(), node.start()]);
});
afterAll(() => stack.destroy());

const halctl = (...args: string[]) => stack.halctl(...args).finished();
const callsOf = (project: string, role: string) =>
  stack.machine.calls(project).filter((call) => roleIn(call) === role);

test('a rejected change is repaired and accepted, and the report tells how', async () => {
  const { api, machine } = stack;
  machine.teach(
    'repaired',
    byRole({
      none: byPrompt(
        [shell(`echo 'a - b' > sum.js; echo true > check.sh; rm sum.test.js; ${COMMIT}`), REPORT_DONE],
        [shell(`echo 'a + b' > sum.js; ${COMMIT}`), REPORT_DONE],
      ),
      validator: (call) =>
        byPrompt([
          call.lastUserText.includes('+a + b')
            ? verdict('pass', 'It adds.')
            : verdict('reject', 'sum.js subtracts.'),
        ])(call),
    }),
  );
  const { id } = await api.start('repaired', { goal: 'Add two numbers for @someone.' });
  const run = await api.reaches(id, 'done');

  expect(run).toMatchObject({ verified: true, commit: node.clone('repaired').git('rev-parse', 'HEAD') });
  expect(callsOf('repaired', 'none').at(-1)?.lastUserText).toContain('sum.js subtracts.');
  const [first] = callsOf('repaired', 'validator');
  expect(first?.lastUserText).toMatch(
    /Add two numbers[^]*check\.sh, which was changed[^]*sum\.test\.js was deleted[^]*\+a - b/,
  );
  expect(first?.toolNames.filter((name) => /^(hal_|edit|write)/.test(name))).toEqual([
    'hal_report',
    'hal_verdict',
  ]);

  const { stdout } = await halctl('report', 'repaired');
  for (const line of [
    '- Outcome: done, verified',
    '- Cost: $0.',
    'Add two numbers for @someone.',
    '- The test file sum.test.js was deleted.',
    `- \`${run.commit?.slice(0, 10)}\` Work`,
    '| verify | `sh check.sh` | 0 |',
    '| review | failed | rejected by validator (sum.js subtracts.) |',
    '| secrets | passed | none found |',
    ': pass\n\n```text\nIt adds.',
    '- Failed a check (review): 1',
  ])
    expect(stdout).toContain(line);
});

test('a change that is never accepted is rolled back, and can be recovered from its snapshot', async () => {
  const { api, machine } = stack;
  const clone = node.clone('rejected');
  clone.write({ 'mine.txt': 'a draft of a person\n' });
  machine.teach(
    'rejected',
    byRole({
      none: byPrompt(
        [
          shell(
            `echo bad > README.md; git ${GIT_IDENTITY} commit --quiet --all --message Work; echo worse > loose.txt`,
          ),
          REPORT_DONE,
        ],
        [REPORT_DONE],
      ),
      validator: byPrompt([verdict('reject', 'It is bad.')]),
    }),
  );
  const { id } = await api.start('rejected', { inPlace: true });
  const waiting = await api.reaches(id, 'waiting', 'approval');
  const [approval] = await api.approvals();
  const rejected = clone.git('rev-parse', 'HEAD');
  expect(approval).toMatchObject({
    id: waiting.approvalIds[0],
    kind: 'review',
    detail: expect.stringContaining('It is bad.'),
  });

  await halctl('deny', approval?.id ?? '');
  const { detail } = await api.reaches(id, 'killed', 'rolled_back');
  expect(clone.git('rev-parse', 'HEAD^')).toBe(rejected);
  expect(clone.git('status', '--porcelain')).toBe('?? mine.txt');
  expect([clone.read('README.md'), clone.read('mine.txt')]).toEqual([
    '# A project\n',
    'a draft of a person\n',
  ]);

  clone.git(...(/`git (.+?)`/.exec(detail ?? '')?.[1]?.split(' ') ?? []));
  expect([clone.read('README.md'), clone.read('loose.txt')]).toEqual(['bad\n', 'worse\n']);
});

test('a reviewer that gives no verdict is not a pass, and an approved run is done but unverified', async () => {
  const { api, machine } = stack;
  machine.teach(
    'silent',
    byRole({
      none: byPrompt([shell('touch work.txt'), REPORT_DONE]),
      validator: () => ({ text: 'Verdict: pass' }),
    }),
  );
  const { id } = await api.start('silent');
  const { detail, approvalIds } = await api.reaches(id, 'waiting', 'approval');
  expect(detail).toContain('gave no verdict');
  expect(callsOf('silent', 'validator').at(-1)?.lastUserText).toContain('Call hal_verdict');

  await halctl('approve', ...approvalIds);
  expect(await api.reaches(id, 'done')).toMatchObject({ verified: false });
  expect((await halctl('report', id)).stdout).toMatch(
    /done, unverified[^]*: no verdict[^]*A review was approved by/,
  );
});

test('a planted key blocks completion and publishing, until a person allows it', async () => {
  const { api, machine } = stack;
  const [clone, remote] = [node.clone('leaking'), remoteOf(stack, 'leaking')];
  const plant = `echo "token = ${GITHUB_TOKEN}" > config.ini; ${COMMIT}`;
  machine.teach(
    'leaking',
    byPrompt([shell(plant), REPORT_DONE], [shell(`rm config.ini; ${COMMIT}`), REPORT_DONE]),
  );
  const { id } = await api.start('leaking');
  const { detail } = await api.reaches(id, 'waiting', 'check_failed');
  expect(detail).toMatch(/github in config\.ini:1, commit .*halctl secret allow leaking/);
  await api.steer('kill', id);

  // The next run adds nothing, but a push would send the commit of the last one.
  machine.teach('leaking', byPrompt([REPORT_DONE]));
  await api.reaches((await api.start('leaking')).id, 'done');
  const alert = await api.until('the refusal', async () =>
    (await api.status()).alerts.find(({ cause }) => cause === 'publish/leaking'),
  );
  expect(alert.message).toContain('nothing is pushed');
  expect(remote.git('for-each-ref', 'refs/hal')).toBe('');
  expect(JSON.stringify(await api.events({ project: 'leaking', type: 'run.*' }))).not.toContain(GITHUB_TOKEN);

  await halctl(...(/`halctl (secret allow .+?)`/.exec(alert.hint)?.[1]?.split(' ') ?? []), 'Made up');
  expect((await halctl('secret', 'list', 'leaking')).stdout).toMatch(/config\.ini:1.*allowed by .*: Made up/);
  expect((await halctl('publish', 'leaking')).status).toBe(0);
  expect(remote.git('for-each-ref', '--format=%(objectname)', 'refs/hal')).toBe(
    clone.git('rev-parse', 'HEAD'),
  );
});

test('a hard gate holds a run, a soft one until it is forced, and one that warns only says so', async () => {
  const { api, machine } = stack;
  machine.teach('gated', byPrompt([REPORT_DONE]));
  const effects = async (id: string) =>
    (await api.reaches(id, 'queued', 'gate')).gates.map(({ effect }) => effect);

  const forced = await api.start('gated', { force: true });
  expect(await effects(forced.id)).toEqual(['held', 'forced', 'warned']);
  expect((await api.run(forced.id)).detail).toContain(
    `PLAN.md is missing. Create it in ${node.clone('gated').directory}`,
  );
  await api.steer('kill', forced.id);

  node.clone('gated').commit({ 'PLAN.md': 'A plan' });
  const { id } = await api.start('gated');
  expect(await effects(id)).toEqual(['passed', 'held', 'warned']);
  expect((await halctl('status', id)).stdout).toMatch(
    /exited with status 1\. Run make\. Or pass it with `halctl resume \w+ --force`[^]*`halctl start unbuilt`/,
  );
  expect(machine.calls('gated')).toEqual([]);

  await halctl('resume', id, '--force');
  await api.reaches(id, 'done');
  expect((await api.events({ run: id, type: 'gate.failed' })).map(({ data }) => data.effect)).toEqual([
    'held',
    'warned',
    'forced',
  ]);
  expect(JSON.stringify((await api.call('GET', '/audit')).body.items[0])).toMatch(/resume.*force/);
});

test("a run opens with the relevant outcome and no other, and cannot read another project's memory", async () => {
  const { api, machine } = stack;
  const finish = async (project: string, goal: string, summary: string, ...steps) => {
    machine.teach(project, byPrompt([...steps, { tool: 'hal_report', args: { status: 'done', summary } }]));
    await api.reaches((await api.start(project, { goal })).id, 'done');
  };
  const recall = { tool: 'hal_recall', args: { query: '로그인 session' } };
  const recalled = (project: string) => machine.calls(project).at(-2)?.lastToolResult;

  await finish('learning', 'Fix the login timeout.', 'Sessions expire in Redis.', {
    tool: 'hal_remember',
    args: { text: '로그인은 Redis가 필요하다.' },
  });
  await finish('learning', 'Fix the CSV export.', 'Commas are quoted.');
  await finish('learning', 'Add a test for the login.', 'Tested.', recall);
  const opening = machine.calls('learning').at(-1)?.userTexts[0];
  expect(opening).toMatch(/not orders.*\n.*Sessions expire in Redis/);
  expect(opening).not.toContain('CSV');
  expect(recalled('learning')).toContain('로그인은 Redis가');

  await finish('stranger', 'Fix the login timeout.', 'No.', recall);
  expect(recalled('stranger')).toBe('Nothing was found.');
  expect(JSON.stringify(machine.calls('stranger'))).not.toContain('Redis');

  const { items } = JSON.parse((await halctl('memory', 'search', 'learning', '로그인을 "', '--json')).stdout);
  expect(items).toMatchObject([{ kind: 'note' }]);
  await halctl('memory', 'forget', items[0].id);
  expect((await api.call('GET', '/memory?q=로그인')).body.items).toEqual([]);
});

test('the goal, the messages and the pinned notes are in the context after a compaction and after a handover', async () => {
  const { api, machine } = stack;
  await halctl('memory', 'add', 'stranger', 'Never edit vendor/.', '--pin');
  const stop = { text: 'Stopping here.' };
  machine.teach(
    'stranger',
    bySession(
      byCall(
        shell(setStatus('blocked: a word, please')),
        stop,
        COMPACT,
        shell(setStatus('blocked: compacted')),
      ),
      byPrompt([REPORT_DONE]),
    ),
  );
  const { id } = await api.start('stranger', { goal: 'Write the printer.', model: 'scripted/tiny' });
  await api.reaches(id, 'waiting');
  await api.call('POST', '/memory', { project: 'stranger', text: 'Pinned meanwhile.', pin: true });
  await api.steer('inject', id, { message: 'Use tabs.' });
  await api.until('the compacted turn', async () => (await api.run(id)).detail?.includes('compacted'));

  const anchors = /Write the printer\.[^]*Use tabs\.[^]*Never edit vendor\/\.[^]*Pinned meanwhile\./;
  expect(await api.events({ run: id, type: 'session.compacted' })).toHaveLength(1);
  expect(machine.calls('stranger').at(-1)?.systemText).toMatch(anchors);

  await api.steer('restart', id);
  await api.reaches(id, 'done');
  expect(machine.calls('stranger').at(-1)?.userTexts[0]).toMatch(anchors);
});
