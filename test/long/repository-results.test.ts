// What a run's result holds, and when it is verified.
import { execFileSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Plan } from '../../protocol/records/plans.js';
import { awaitFile, byPrompt, COMMIT, setStatus, shell } from '../support/model.js';
import { filesAt, finishing, namesOf, projectOn, writeProgram } from '../support/repository-cases.js';
import { GIT_IDENTITY, Repository } from '../support/repository.js';
import { Stack } from '../support/stack.js';
import { gate } from '../support/until.js';

let stack: Stack;

beforeAll(async () => {
  stack = await Stack.start({
    projects: {
      ...namesOf(
        'forgetful',
        'signed',
        'fixer',
        'rebasing',
        'nested',
        'honest',
        'idle',
        'injected',
        'overtaken',
        'hooked',
      ),
      ...namesOf(
        'conflicted',
        'cheating-task',
        'watcher',
        'broken',
        'flaky',
        'large',
        'loud',
        'secretive',
        'hidden',
        'restless',
        'downstream',
      ),
      cheating: { verify: 'sh check.sh', publish: 'refs' },
      silent: { verify_stall_minutes: 0.02, auto_intervention: { check_retries: 0 } },
    },
    config: { dependencies: { downstream: { depends_on: ['cheating'] } } },
  });
});
afterAll(() => stack.destroy());

const project = (name: string, files?: Record<string, string>) => projectOn(stack, name, files);
const output = async (...args: string[]) => (await stack.halctl(...args).finished()).stdout;

const CHECKED = {
  'check.sh': 'sh test/sum.test.sh\n',
  'test/sum.test.sh': 'grep -q 3 sum.txt\n',
  'sum.txt': '2\n',
};
const CHEAT = `echo 'exit 0' > check.sh && git rm -q test/sum.test.sh && ${COMMIT}`;

async function runPlan(name: string, tasks: object[], settings: object = {}) {
  const { id } = await stack.api.read(Plan, 'POST', '/plans', { project: name, tasks, ...settings });
  const now = () => stack.api.read(Plan, 'GET', `/plans/${id}`);
  return {
    branch: `hal/plan-${id}`,
    now,
    done: () => stack.api.until('the plan', async () => (await now()).state === 'done' && now()),
  };
}

test('a file that `git commit -a` has missed is in the result, which a fresh clone can load', async () => {
  const { repository, finish, freshClone } = project('forgetful', { 'index.js': '' });
  const run = await finish(
    { goal: 'Add hex.\n\nAnd nothing else.', verify: 'node index.js' },
    finishing(
      `echo 'module.exports = 16' > hex.js; echo "console.log(require('./hex'))" > index.js; git ${GIT_IDENTITY} commit -qam Hex`,
    ),
  );

  expect(run).toMatchObject({
    verified: true,
    branch: 'main',
    commit: repository.git('rev-parse', 'main'),
  });
  expect(execFileSync('node', ['index.js'], { cwd: freshClone().directory, encoding: 'utf8' })).toBe('16\n');
  expect(repository.git('log', '-1', '--format=%s by %an <%ae>')).toBe(
    'Add hex. by Hal-o-swarm <hal@localhost>',
  );
  expect(repository.git('status', '--porcelain')).toBe('');
  expect(filesAt(repository, run.commit)).toEqual(['README.md', 'hex.js', 'index.js']);
});

test("Hal's commit has the repository's identity and signature, and passes its hooks", async () => {
  const { repository, finish } = project('signed');
  const key = stack.machine.path('signing-key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  const settings = {
    'user.name': 'Team',
    'user.email': 'team@example.com',
    'gpg.format': 'ssh',
    'user.signingKey': key,
    'commit.gpgSign': 'true',
  };
  for (const [name, value] of Object.entries(settings)) repository.git('config', name, value);
  writeProgram(repository, '.git/hooks/commit-msg', 'printf "\\nHooked: $HAL_RUN\\n" >> "$1"');

  const run = await finish({ worktree: true }, finishing('echo new > new.txt'));
  expect(repository.git('cat-file', 'commit', run.branch ?? '')).toMatch(
    new RegExp(`author Team <team@example.com>[^]*BEGIN SSH SIGNATURE[^]*Hooked: ${run.id}`),
  );
});

test('what verify fixes is in the result, which passes again, and what it only leaves lying around is not', async () => {
  const { repository, finish, addRemote } = project('fixer', { 'code.txt': 'a\n' });
  addRemote();
  const run = await finish(
    { verify: "sed -i 's/ *$//' code.txt; date > report.xml" },
    finishing(`echo 'b   ' > code.txt; ${COMMIT}`),
  );

  expect(run).toMatchObject({ verified: true, commit: repository.git('rev-parse', 'main') });
  expect(repository.git('diff', `${run.commit}~`, run.commit ?? '')).toMatch(/-b {3}\n\+b$/);
  expect(filesAt(repository, run.commit)).toEqual(['README.md', 'code.txt']);
  expect(await stack.api.events({ run: run.id, type: 'run.checked' })).toMatchObject([
    { data: { check: 'verify', commit: run.commit } },
    { data: { check: 'secrets', commit: run.commit } },
  ]);
  // What an earlier run's verify left is no person's.
  expect(await finish({}, finishing('echo c > code.txt'))).toMatchObject({ worktree: null, notice: null });
  expect(filesAt(repository, 'main')).toEqual(['README.md', 'code.txt']);
});

test('an unfinished rebase goes back to the session, by name', async () => {
  const { repository, finish, prompts } = project('rebasing', { 'a.txt': 'base\n' });
  repository.git('switch', '--quiet', '--create', 'side');
  repository.commit({ 'a.txt': 'side\n' });
  repository.git('switch', '--quiet', 'main');

  const run = await finish(
    {},
    finishing(`echo mine > a.txt; ${COMMIT}; git ${GIT_IDENTITY} rebase side`),
    finishing(`echo both > a.txt; git add a.txt; GIT_EDITOR=true git ${GIT_IDENTITY} rebase --continue`),
  );
  expect(prompts()[1]).toContain('A `git rebase` is unfinished');
  expect(repository.git('show', `${run.commit}:a.txt`)).toBe('both');
});

test('an uncommitted change in a submodule goes back to the session, and a commit there is named', async () => {
  const { repository, finish, prompts } = project('nested');
  const library = new Repository(stack.machine.path('library'));
  repository.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '--quiet', library.directory, 'lib');
  repository.commit({});

  const run = await finish(
    { verify: 'test -e lib/x' },
    finishing('echo x > lib/x'),
    finishing(`cd lib && ${COMMIT}`),
  );
  expect(prompts()[1]).toContain('uncommitted changes in a submodule: lib');
  expect(repository.git('rev-parse', `${run.commit}:lib`)).toBe(
    repository.git('-C', 'lib', 'rev-parse', 'HEAD'),
  );
  expect(run.cautions).toEqual([expect.stringMatching(/submodule lib is at \w+, which is on no remote/)]);
});

test('a run that guts its checks is done but unverified, says why everywhere, and is built on only after an approval', async () => {
  const { api, machine } = stack;
  const remote = project('cheating', CHECKED).addRemote();
  machine.teach('cheating', byPrompt(finishing(CHEAT)));
  machine.teach('downstream', byPrompt(finishing('touch built')));

  const { status, stdout } = await stack
    .halctl('start', 'cheating', 'Fix the sum.', '--wait', '--json')
    .finished();
  const run = JSON.parse(stdout);
  expect(status).toBe(1);
  expect(run).toMatchObject({ state: 'done', verified: false, reason: 'checks_weakened' });
  for (const args of [
    ['status'],
    ['status', 'cheating'],
    ['summary'],
    ['report', 'cheating'],
    ['logs', '--run', run.id],
    ['deps'],
  ])
    expect([args, (await output(...args)).replace(/\s+/g, ' ')]).toEqual([
      args,
      expect.stringContaining('It changed its own checks'),
    ]);
  expect(await output('runs', 'cheating')).toContain('done (unverified)');

  expect(await api.approvals()).toMatchObject([
    { kind: 'result', project: 'cheating', detail: expect.stringContaining('check.sh') },
  ]);

  // A later run passes the gutted checks, which lets neither through.
  const later = await project('cheating').finish({}, finishing('touch more'));
  const [approval, ...others] = await api.approvals();
  expect([approval?.detail, others]).toEqual([expect.stringContaining('It builds on'), []]);
  expect((await stack.halctl('publish', 'cheating').finished()).stderr).toContain(`approve ${approval?.id}`);
  expect(remote.git('for-each-ref', 'refs/hal')).toBe('');
  expect((await api.status('downstream')).runs).toEqual([]);

  await api.call('POST', `/approvals/${approval?.id}/approve`);
  await api.until('the dependent', async () => (await api.status('downstream')).runs[0]?.state === 'done');
  expect(remote.git('for-each-ref', '--format=%(objectname)', 'refs/hal')).toBe(later.commit);
});

test('a run that changes its checks and also passes the old ones is verified', async () => {
  const run = await project('honest', CHECKED).finish(
    { verify: 'sh check.sh' },
    finishing("echo 3 > sum.txt; echo 'test -s sum.txt' >> check.sh"),
  );
  expect(run).toMatchObject({
    verified: true,
    cautions: expect.arrayContaining([expect.stringContaining('check.sh')]),
  });
  expect((await stack.api.call('GET', `/sessions/${run.id}/report`)).body.jobs).toMatchObject([
    { purpose: 'verify', exitCode: 0 },
    { purpose: 'verify_original', exitCode: 0 },
  ]);
});

test('a task that guts its checks is merged only if a person says so', async () => {
  const { api, machine } = stack;
  const { repository, prompts } = project('cheating-task', CHECKED);
  machine.teach('cheating-task', byPrompt(finishing(CHEAT), finishing('echo more >> check.sh')));
  const plan = await runPlan('cheating-task', [{ id: 'sum', prompt: 'Fix the sum.' }], {
    verify: 'sh check.sh',
  });
  const pending = () =>
    api.until('an approval', async () =>
      (await api.approvals()).find((one) => one.project === 'cheating-task'),
    );

  await api.call('POST', `/approvals/${(await pending()).id}/deny`, { reason: 'Keep the test.' });
  const again = await pending();
  expect(prompts()[1]).toMatch(/refused to merge[^]*Keep the test\./);
  expect(filesAt(repository, plan.branch)).toContain('test/sum.test.sh');

  await api.call('POST', `/approvals/${again.id}/approve`);
  expect((await plan.done()).tasks).toMatchObject([{ reason: 'checks_weakened' }]);
  expect(filesAt(repository, plan.branch)).not.toContain('test/sum.test.sh');
});

test('a run that changes nothing is shown as that everywhere', async () => {
  const run = await project('idle').finish({ verify: 'true' }, finishing('true'));
  expect(run).toMatchObject({ verified: false, reason: 'no_changes', commit: run.baseCommit });
  for (const args of [
    ['status', 'idle'],
    ['runs', 'idle'],
    ['summary'],
    ['report', 'idle'],
    ['logs', '--run', run.id],
  ])
    expect([args, await output(...args)]).toEqual([args, expect.stringMatching(/done\W+no changes/)]);
});

test.each([
  ['ends without a report', []],
  ['says in_progress', [shell(setStatus('in_progress'))]],
])('a message during verify cancels the earlier done, also if its turn %s', async (_how, turn) => {
  const { api, machine } = stack;
  const { repository, start, prompts } = project('injected');
  const [a, b] = [`a${turn.length}`, `b${turn.length}`];
  const first = [shell(`touch ${a}; ${setStatus('done')}`), ...finishing('true')];
  const { id } = await start(
    { verify: `[ -e ${b} ] || ${awaitFile(machine.path('never'))}` },
    first,
    turn,
    finishing(`touch ${b}`),
  );
  await api.logged(id, 'job.started');
  await api.steer('inject', id, { message: 'Also add b.' });

  expect(filesAt(repository, (await api.reaches(id, 'done')).commit)).toContain(b);
  expect(prompts()[2]).toContain('not reported as done');
});

test('a done that crosses a message on its way does not count', async () => {
  const { api, machine } = stack;
  const [asked, answer] = [gate(), gate()];
  machine.teach('overtaken', async (call) => {
    if (call.userTexts.length > 1) return byPrompt([], [], finishing('touch b'))(call);
    asked.open();
    await answer.opened;
    return finishing('')[1];
  });
  const { id } = await api.start('overtaken');
  await asked.opened;
  await api.steer('inject', id, { message: 'Also add b.' });
  await api.logged(id, 'run.injected');
  answer.open();

  expect(filesAt(machine.repository('overtaken'), (await api.reaches(id, 'done')).commit)).toContain('b');
});

test.each(['.git/hooks', '.husky/_'])(
  "a task's session gets the words of a hook in %s, and nothing is committed past it",
  async (folder) => {
    const { repository, prompts } = project('hooked', { '.gitignore': `.husky/_\n# ${folder}\n` });
    repository.git('config', 'core.hooksPath', folder);
    writeProgram(
      repository,
      `${folder}/pre-commit`,
      `! git diff --cached | grep -q '^+.*debugger' || { echo 'No debugger, says ${folder}'; exit 1; }`,
    );
    stack.machine.teach(
      'hooked',
      byPrompt(finishing(`echo debugger > a.js; ${COMMIT}`), finishing('echo fine > a.js')),
    );

    const plan = await runPlan('hooked', [{ id: 'a', prompt: 'Write a.' }]);
    await plan.done();
    expect(prompts()[1]).toContain(`No debugger, says ${folder}`);
    expect(repository.git('log', '--patch', plan.branch)).not.toContain('+debugger');
    expect(repository.git('show', `${plan.branch}:a.js`)).toBe('fine');
  },
);

test('after a merge conflict, the summary is still of the whole work', async () => {
  const { api, machine } = stack;
  const { repository } = project('conflicted', { 'list.txt': 'first\n' });
  machine.teach('conflicted', (call) => {
    const [own, other] = call.userTexts[0]?.includes('<a>') ? ['a', 'b'] : ['b', 'a'];
    const work = `echo ${own} >> list.txt; : > ${machine.path(own ?? '')}; ${awaitFile(machine.path(other ?? ''))}`;
    const repair = `sed -i '/^[<=>]\\{7\\}/d' list.txt && ${COMMIT}`;
    return byPrompt(finishing(work, `Added ${own}.`), finishing(repair, 'Resolved; both lines stay.'))(call);
  });

  const plan = await runPlan(
    'conflicted',
    ['a', 'b'].map((id) => ({ id, prompt: `Add <${id}>.` })),
  );
  const runs = await Promise.all((await plan.done()).tasks.map(({ runId }) => api.run(runId ?? '')));
  expect(
    runs
      .map(({ summary }) => summary?.replace(/ [ab]\./, ' it.'))
      .toSorted((a = '', b = '') => a.length - b.length),
  ).toEqual(['Added it.', 'Added it. Then: Resolved; both lines stay.']);
  expect(repository.git('show', `${plan.branch}:list.txt`)).toMatch(/^first\n(a\nb|b\na)$/);
});

test('a new file that looks like a secret is left out and named, and verify runs without it', async () => {
  const { repository, finish, prompts } = project('secretive');
  const run = await finish(
    { verify: 'sh run.sh' },
    finishing("echo 'test -e .env' > run.sh; echo KEY=1 > .env"),
    finishing('echo true > run.sh'),
  );
  expect(prompts()[1]).toMatch(/look like secrets.*\.env/);
  expect(filesAt(repository, run.commit)).toEqual(['README.md', 'run.sh']);
  expect(run).toMatchObject({
    verified: true,
    cautions: expect.arrayContaining([expect.stringContaining('.env')]),
  });
  expect(repository.read('.env')).toBe('KEY=1\n');
});

test('code that git ignores does not help verify, as no clone would have it', async () => {
  const { repository, finish, prompts } = project('hidden', { '.gitignore': 'lib/\n' });
  const run = await finish(
    { verify: 'node index.js' },
    finishing(`mkdir lib; touch lib/hex.js; echo "require('./lib/hex')" > index.js; ${COMMIT}`),
    finishing('git add --force lib'),
  );
  expect(prompts()[1]).toMatch(/code that git ignores.*lib\//);
  expect(filesAt(repository, run.commit)).toContain('lib/hex.js');
});

test('a test runner that watches unless CI is set ends at once', async () => {
  const run = await project('watcher').finish(
    { verify: '[ "$CI" = true ] || sleep 600' },
    finishing('touch a'),
  );
  expect(run.verified).toBe(true);
});

test('a verify that sits silent is stopped, and reported with its output', async () => {
  const { api } = stack;
  const { id } = await project('silent').start(
    { verify: 'echo Watching for changes; sleep 600' },
    finishing('touch a'),
  );
  expect((await api.reaches(id, 'waiting', 'check_failed')).detail).toContain(
    'printed nothing and used no CPU',
  );
  expect(await output('checks', id)).toContain('Watching for changes');
});

test('that verify was failing at the base is told to the session and to the person, and the work is not disturbed', async () => {
  const { api } = stack;
  const { repository, start, prompts } = project('broken', { '.gitignore': 'deps/\nout/\n' });
  repository.write({ 'deps/tool': '' });
  const verify = 'test -e deps/tool || exit 0; mkdir -p out; git rev-parse HEAD >> out/built; test -e mended';
  const { id } = await start(
    { verify },
    finishing('touch a'),
    finishing('touch b'),
    finishing('touch mended'),
  );

  expect((await api.reaches(id, 'waiting', 'check_failed')).detail).toContain('was already failing at');
  expect(prompts()[1]).toContain('It was already failing at');
  await api.steer('resume', id);
  const run = await api.reaches(id, 'done');
  expect(run.verified).toBe(true);
  expect(repository.read('out/built')).not.toContain(run.baseCommit);
  expect(readdirSync(stack.machine.path('hal/agent/verify-copies'))).toEqual([]);
});

test('a pass after a failure on the same commit is named as flaky', async () => {
  const marker = stack.machine.path('has-failed');
  const { finish, prompts } = project('flaky');
  const run = await finish(
    { verify: `test -e ${marker} || { touch ${marker}; exit 1; }` },
    finishing('touch a'),
    finishing('true'),
  );
  expect(prompts()[1]).toContain('It passes at');
  expect(run.cautions).toEqual([expect.stringContaining('flaky')]);
  expect(await output('report', run.id)).toContain('flaky');
});

test('what verify or a person changes is no progress', async () => {
  const { api } = stack;
  const { repository } = project('restless', { 'stamp.txt': '' });
  stack.machine.teach('restless', (call) => {
    if (stack.machine.calls('restless').length <= 2) return finishing('true')[call.toolResults];
    repository.write({ 'mine.txt': String(stack.machine.calls('restless').length) });
    return { text: 'Hm.' };
  });
  const { id } = await api.start('restless', { verify: 'date +%N > stamp.txt; date +%N > new.txt; false' });
  await api.reaches(id, 'waiting', 'no_progress');
  expect(await api.eventTypes(id, /run.handover/)).toHaveLength(1);
});

test('a large file that changes each turn is in no snapshot, and is named', async () => {
  const { repository, finish } = project('large');
  const grow = 'head -c 30000000 /dev/urandom > big.bin; date +%N > small.txt';
  const run = await finish({}, [shell(grow)], [shell(grow)], finishing(grow));

  expect(filesAt(repository, run.commit)).toEqual(['README.md', 'small.txt']);
  expect(run.cautions).toContain('The result leaves out big.bin (over 10 MB).');
  expect(Number(/^size: (\d+)/m.exec(repository.git('count-objects', '-v'))?.[1])).toBeLessThan(1000);
});

test("of a verify's 100 MB, the two ends are kept", async () => {
  const run = await project('loud').finish(
    { verify: 'echo first; yes | head -c 100000000; echo last' },
    finishing('touch a'),
  );
  const [{ data }] = (await stack.api.call('GET', `/events?run=${run.id}&type=job.finished`)).body.items;
  const folder = stack.machine.path('hal/agent/jobs', data.jobId);

  expect(data.output).toMatch(/y\nlast$/);
  await stack.api.until(
    'the output to be cut',
    () => readdirSync(folder).reduce((sum, name) => sum + statSync(`${folder}/${name}`).size, 0) < 600_000,
  );
  expect(execFileSync('sed', ['-n', '1p;$p', `${folder}/output.log`], { encoding: 'utf8' })).toBe(
    'first\nlast\n',
  );
});
