// Worktrees that can run the tests and share nothing, and the starts that are refused.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { testPort } from '../support/ports.js';
import { awaitFile, byPrompt, COMMIT, shell } from '../support/model.js';
import { filesAt, finishing, namesOf, projectOn } from '../support/repository-cases.js';
import { GIT_IDENTITY, Repository } from '../support/repository.js';
import { Stack } from '../support/stack.js';

let stack: Stack;

beforeAll(async () => {
  stack = await Stack.prepare();
  const { machine } = stack;
  const projects = {
    ...namesOf(
      'dotenv',
      'included',
      'nested',
      'lfs',
      'filtered',
      'servers',
      'featured',
      'greedy',
      'refused',
      'shallow',
      'bare',
      'vanished',
    ),
    linked: {
      setup: 'ln -s "$HAL_CHECKOUT/node_modules" node_modules; echo churn >> lock.txt; echo made > made.txt',
    },
    unprepared: {
      setup: `test -e ${machine.path('registry')} || { echo no registry; exit 7; }`,
      teardown: `echo "$PWD $HAL_PORT" > ${machine.path('torn-down')}`,
    },
  };
  await Promise.all([stack.startSupervisor({ projects }), stack.startAgent({ projects })]);
});
afterAll(() => stack.destroy());

const project = (name: string, files?: Record<string, string>) => projectOn(stack, name, files);
const halctl = (...args: string[]) => stack.halctl(...args).finished();

async function mergeAndSweep(repository: Repository, run: { id: string; branch: string | null }) {
  repository.git('merge', '--quiet', '--ff-only', run.branch ?? '');
  await stack.agent.stop();
  await stack.startAgent();
  await stack.api.logged(run.id, 'worktree.removed');
}

test('a worktree gets the ignored .env files, and its session hears where it is and what it lacks', async () => {
  const { repository, finish, prompts } = project('dotenv', {
    '.gitignore': '.env*\nvendor/\n',
    'api/index.js': '',
  });
  repository.write({ '.env': 'A=1\n', 'api/.env.local': 'B=2\n', 'vendor/x': '' });
  const run = await finish(
    { worktree: true, verify: 'grep A .env && grep B api/.env.local' },
    finishing(`echo C=3 >> .env; touch a; ${COMMIT}`),
  );

  expect(run.verified).toBe(true);
  expect(prompts()[0]).toMatch(
    new RegExp(`worktree of your own, on the branch hal/run-${run.id}[^]*are not here: vendor/`),
  );
  expect(filesAt(repository, run.commit)).toEqual(['.gitignore', 'README.md', 'a', 'api/index.js']);
  expect(repository.read('.env')).toBe('A=1\n');
});

test('with a .worktreeinclude it gets what that lists, and no more', async () => {
  const { repository, finish } = project('included', {
    '.gitignore': '.env\nconfig/\n',
    '.worktreeinclude': 'config/*.json\r\n',
  });
  repository.write({ '.env': '', 'config/local.json': '{}', 'config/other.txt': '' });
  const verify = 'test -e config/local.json && test ! -e config/other.txt && test ! -e .env';
  expect(await finish({ worktree: true, verify }, finishing('touch a'))).toMatchObject({ verified: true });
});

test("what `setup` made is in no result, whatever the session's commit takes", async () => {
  const { repository, finish } = project('linked', { '.gitignore': 'node_modules/\n', 'lock.txt': 'v1\n' });
  repository.write({ 'node_modules/tool/index.js': '' });
  const run = await finish(
    { worktree: true, verify: 'test -e node_modules/tool/index.js' },
    finishing(`touch a; ${COMMIT}`),
  );

  expect(run.verified).toBe(true);
  expect(repository.git('diff', '--name-only', 'main', run.commit ?? '')).toBe('a');
  await mergeAndSweep(repository, run);
  expect(repository.has('node_modules/tool/index.js')).toBe(true);
});

test('a submodule is filled, a commit in it is not stranded, and the worktree goes when that is safe', async () => {
  const { repository, finish } = project('nested');
  const library = new Repository(stack.machine.path('library'), { 'lib.txt': 'old\n' });
  repository.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '--quiet', library.directory, 'lib');
  repository.commit({});
  const run = await finish(
    { worktree: true, verify: 'grep new lib/lib.txt' },
    finishing(`cd lib && grep old lib.txt && echo new > lib.txt && ${COMMIT}`),
  );

  expect(run.verified).toBe(true);
  expect(repository.read('lib/lib.txt')).toBe('old\n');
  await mergeAndSweep(repository, run);
  expect(existsSync(run.worktree ?? '')).toBe(false);
  repository.git('submodule', 'update', '--no-fetch');
  expect(repository.read('lib/lib.txt')).toBe('new\n');
});

test("files in LFS are there, and the run's own reach the project's repository", async () => {
  const { repository, finish } = project('lfs');
  repository.git('lfs', 'install', '--local');
  repository.commit({
    '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n',
    'old.bin': 'old bytes',
  });
  const run = await finish(
    { worktree: true, verify: "grep 'old bytes' old.bin" },
    finishing('printf "new bytes" > new.bin'),
  );

  expect(run.verified).toBe(true);
  expect(repository.git('show', `${run.commit}:new.bin`)).toContain('git-lfs.github.com');
  await mergeAndSweep(repository, run);
  expect(repository.read('new.bin')).toBe('new bytes');
});

test("a server that one run has left does not pass another's tests, and each run has ports of its own", async () => {
  const { api, machine } = stack;
  const port = await testPort();
  const { start } = project('servers', {
    'answer.txt': 'wrong',
    'server.js': `require('http').createServer((_, r) => r.end(require('fs').readFileSync('answer.txt'))).listen(${port}, '127.0.0.1')`,
    'e2e.sh': `up() { curl -s 127.0.0.1:${port}; }; if up >/dev/null && [ -n "$CI" ]; then echo 'The port is taken'; exit 1; fi; up | grep right`,
  });
  const tell = (name: string) => `echo "$HAL_PORT $HAL_RUN $HAL_CHECKOUT" > ${machine.path(name)}`;
  const serve = `printf right > answer.txt; (node server.js >/dev/null 2>&1 &); until curl -s 127.0.0.1:${port}; do sleep 0.1; done`;
  const first = await start({ worktree: true }, [
    shell(`${serve}; ${tell('first')}; ${awaitFile(machine.path('never'))}`),
  ]);
  await api.until('the server', () => existsSync(machine.path('first')));

  const second = await start(
    { worktree: true, verify: `${tell('second')}; sh e2e.sh` },
    finishing('touch b'),
  );
  expect((await api.logged(second.id, 'run.checked')).data).toMatchObject({ check: 'verify', passed: false });
  const [a, b] = ['first', 'second'].map((name) =>
    readFileSync(machine.path(name), 'utf8').trim().split(' '),
  );
  expect(Math.abs(Number(a?.[0]) - Number(b?.[0]))).toBeGreaterThanOrEqual(10);
  expect(a?.slice(1)).toEqual([first.id, machine.repository('servers').directory]);
  for (const { id } of [first, second]) await api.steer('kill', id);
});

test('after a failed setup the run waits, `resume` repeats it, and teardown follows the end', async () => {
  const { api, machine } = stack;
  const { id } = await project('unprepared').start({ worktree: true }, finishing('true'));
  expect((await api.reaches(id, 'waiting', 'blocked')).detail).toMatch(/no registry.*resume/);

  machine.write('registry', '');
  await api.steer('resume', id);
  const run = await api.reaches(id, 'done');
  await api.logged(id, 'worktree.removed');
  expect(readFileSync(machine.path('torn-down'), 'utf8')).toMatch(new RegExp(`^${run.worktree} \\d+\n$`));
});

test('`start` prints the base, the branch and the folder, and --base and --branch choose them', async () => {
  const { api, machine } = stack;
  const { repository, addRemote } = project('featured');
  const remote = addRemote();
  const main = repository.git('rev-parse', 'main');
  repository.git('switch', '--quiet', '--create', 'feature');
  repository.commit({ 'feature.txt': '' });
  const newer = remote.git('commit-tree', '-p', 'main', '-m', 'Newer', 'main^{tree}');
  remote.git('update-ref', 'refs/heads/main', newer);
  machine.teach('featured', byPrompt(finishing('touch a')));

  const cases = [
    [['--worktree'], 'feature', 'hal/run-\\w+', repository.git('rev-parse', 'feature')],
    [['--base', 'main'], 'main', 'hal/run-\\w+', main],
    [['--base', 'origin/main', '--branch', 'fix/a'], 'origin/main', 'fix/a', newer],
  ] as const;
  for (const [flags, base, branch, baseCommit] of cases) {
    const { stdout } = await halctl('start', 'featured', 'Add a.', ...flags);
    expect(stdout.replace(/\s+/g, ' ')).toMatch(
      new RegExp(`Base ${base} Branch ${branch} Worktree /\\S+/featured`),
    );
    const run = await api.reaches(/Run (\w+)/.exec(stdout)?.[1] ?? '', 'done');
    expect(run).toMatchObject({ base, baseCommit, commit: repository.git('rev-parse', run.branch ?? '') });
  }
});

test("nothing that a session does to git in its worktree reaches the person's stash, branches, config or hooks", async () => {
  const { repository, finish } = project('greedy');
  repository.git('branch', 'precious');
  repository.git('tag', 'v1');
  repository.write({ 'README.md': 'Stashed.\n' });
  repository.git('stash');
  const state = () => [
    repository.git('for-each-ref', 'refs/stash', 'refs/tags', 'refs/heads/main', 'refs/heads/precious'),
    repository.read('.git/config'),
    readdirSync(`${repository.directory}/.git/hooks`),
  ];
  const before = state();

  const commands = [
    'stash pop',
    'stash clear',
    'branch -D precious',
    'tag -d v1',
    'config user.name Other',
    'branch -f main HEAD',
    'gc --prune=now',
  ];
  const run = await finish(
    { worktree: true },
    finishing(
      `touch a; ${COMMIT}; ${commands.map((command) => `git ${GIT_IDENTITY} ${command}`).join('; ')}; touch "$(git rev-parse --git-path hooks)/mine"`,
    ),
  );
  expect(state()).toEqual(before);
  expect(repository.git('diff', '--name-only', 'main', run.commit ?? '')).toBe('a');
  expect(repository.git('stash', 'show', '--patch')).toContain('+Stashed.');
});

test('bad input gets one clear message before any model call, and leaves nothing behind', async () => {
  const { api, machine } = stack;
  const { repository, addRemote } = project('refused');
  addRemote();
  repository.git('branch', 'taken');
  const [shallow = '', bare = '', vanished = ''] = ['shallow', 'bare', 'vanished'].map(
    (name) => machine.repository(name).directory,
  );
  for (const directory of [shallow, bare]) rmSync(directory, { recursive: true });
  repository.commit({ 'second.txt': '' });
  repository.git('clone', '--quiet', '--depth=1', `file://${repository.directory}`, shallow);
  repository.git('clone', '--quiet', '--bare', '.', bare);
  renameSync(vanished, `${vanished}-old`);
  const filtered = project('filtered', { '.gitattributes': '*.bin filter=vault\n' }).repository;
  filtered.git('config', 'filter.vault.clean', 'git-vault clean -- %f');
  // Without drafts, as the sweep may be saving the record of an earlier run.
  const listWorktrees = () =>
    readdirSync(machine.path('hal/agent/worktrees')).filter((name) => !name.endsWith('.draft'));
  const worktrees = listWorktrees();

  const cases: [string[], RegExp][] = [
    [['refused', 'Do.', '--base', 'mian'], /no branch, tag or commit "mian"[^]*Did you mean "main"/],
    [['refused', 'Do.', '--base', 'origin/nope'], /no branch, tag or commit "origin\/nope"/],
    [['refused', 'Do.', '--branch', 'taken'], /name taken is taken[^]*--base/],
    [['refused', 'Do.', '--branch', 'taken/more'], /has the branch taken/],
    [
      ['refused', 'Do.', '--branch', 'two words'],
      /--branch is "two words", but must be the name of a branch/,
    ],
    [['refused', 'Do.', '--branch', 'a//b'], /cannot be the name of a branch/],
    [['refused', 'Do.', '--in-place', '--base', 'main'], /either in place or in a worktree/],
    [['refused', '--file', machine.write('empty.md', '\n')], /empty/],
    [['shallow', 'Do.'], /shallow clone[^]*git fetch --unshallow/],
    [['bare', 'Do.'], /bare repository[^]*Clone it/],
    [['vanished', 'Do.'], /There is no directory/],
    [['filtered', 'Do.', '--worktree'], /its program git-vault is not installed/],
  ];
  for (const [args, message] of cases) {
    const { status, stderr } = await halctl('start', ...args);
    expect({ args, failed: status !== 0, stderr }).toEqual({
      args,
      failed: true,
      stderr: expect.stringMatching(message),
    });
  }
  for (const name of ['refused', 'shallow', 'bare', 'vanished', 'filtered'])
    expect((await api.status(name)).runs).toEqual([]);
  expect(listWorktrees().filter((name) => !worktrees.includes(name))).toEqual([]);
  expect(
    repository.git('for-each-ref', 'refs/hal', 'refs/heads/hal') +
      filtered.git('for-each-ref', 'refs/hal', 'refs/heads/hal'),
  ).toBe('');
  expect(existsSync(vanished)).toBe(false);
});

test('without git-lfs on its PATH, a run that was queued names the program, and leaves nothing behind', async () => {
  const { api, machine } = stack;
  const { repository } = project('lfs');
  const programs = machine.path('programs');
  mkdirSync(programs);
  for (const name of ['git', 'node', 'sh', 'ps'])
    execFileSync('sh', ['-c', `ln -s "$(command -v ${name})" ${programs}`]);
  await stack.agent.stop();
  const { id } = await api.start('lfs', { branch: 'large' });
  const calls = machine.calls('lfs').length;

  machine.env = { ...machine.env, PATH: programs };
  await stack.startAgent();
  expect((await api.reaches(id, 'failed', 'start_failed')).detail).toContain(
    'its program git-lfs is not installed',
  );
  expect(repository.git('branch', '--list', 'large')).toBe('');
  expect(existsSync(machine.path('hal/agent/worktrees', id))).toBe(false);
  expect(machine.calls('lfs')).toHaveLength(calls);
});
