// What a person has not committed is theirs.
import { chmodSync, existsSync, renameSync, statSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { packageFile } from '../../platform/paths.js';
import { awaitFile, byPrompt, bySession, COMMIT, HANG, shell } from '../support/model.js';
import { filesAt, finishing, namesOf, projectOn } from '../support/repository-cases.js';
import { GIT_IDENTITY, Repository } from '../support/repository.js';
import { Stack, TOKEN } from '../support/stack.js';
import { byRole, delegate, leading, verdict } from '../support/team.js';
import { gate, until } from '../support/until.js';

let stack: Stack;

beforeAll(async () => {
  stack = await Stack.start({
    projects: {
      ...namesOf(
        'busy',
        'queued',
        'separate',
        'cleaned',
        'renamed',
        'rebasing',
        'meanwhile',
        'looking',
        'leftover',
        'killed',
        'merged',
        'goalless',
        'upstream',
        'downstream',
      ),
      published: { publish: 'refs' },
      travelling: { publish: 'refs' },
      shipped: { publish: 'branch', review: ['validator'] },
      switched: { publish: 'branch' },
    },
    config: { dependencies: { downstream: { depends_on: ['upstream'] } } },
  });
});
afterAll(() => stack.destroy());

const project = (name: string, files?: Record<string, string>) => projectOn(stack, name, files);
const output = async (...args: string[]) => (await stack.halctl(...args).finished()).stdout;

const CODE = 'one\ntwo\nthree\nfour\nfive\nsix\n';
const PRIVATE = { 'notes.md': 'Ask for a raise.\n', '.env.template': 'PASSWORD=hunter2-for-real\n' };

/** A second node, whose agent is bound by files' permissions even where the tests run as root. */
async function startNode(name: string, project: string, { directory }: Repository) {
  const { api, machine } = stack;
  const config = {
    supervisor_url: api.url,
    auth_token: TOKEN,
    name,
    data_dir: 'data',
    projects: [{ name: project, directory }],
  };
  const asUser = process.getuid?.() === 0 ? ['setpriv', '--bounding-set=-dac_override,-dac_read_search'] : [];
  const file = machine.writeJson(`${name}/agent.config.json`, config);
  const command = [...asUser, process.execPath, packageFile('dist/hal-agent.js'), '--config', file];
  const agent = machine.launch({ executable: 'env' }, command, machine.home(`${name}/home`));
  await agent.says(/Connected to/);
  return agent;
}

function expectNothingPrivate(everything: string) {
  expect(everything).not.toMatch(/Ask for a raise|hunter2/);
}

test("with a person's uncommitted changes a run works in a worktree, and says so", async () => {
  const { machine, api } = stack;
  const { repository } = project('busy', { 'code.txt': CODE });
  repository.write({ 'code.txt': `DO NOT SHIP\n${CODE}` });
  machine.teach('busy', byPrompt(finishing(`echo seven >> code.txt; ${COMMIT}`)));

  const started = (await output('start', 'busy', 'Count on.')).replace(/\s+/g, ' ');
  const run = await api.reaches((await api.status('busy')).runs[0]?.id ?? '', 'done');
  expect(started).toContain('so the run works in a worktree');
  expect(started).toContain(`Base main Branch hal/run-${run.id} Worktree ${run.worktree}`);
  expect(repository.git('show', `${run.branch}:code.txt`)).toBe(`${CODE}seven`);
  expect(repository.git('rev-parse', run.branch ?? '')).toBe(run.commit);
  expect(repository.read('code.txt')).toBe(`DO NOT SHIP\n${CODE}`);
  expect(repository.git('rev-parse', 'main')).toBe(run.baseCommit);
});

test.each([
  ['with no goal', 'goalless', { goal: undefined }],
  ['of a project in the graph', 'upstream', {}],
])("a run %s stays in place, and is told which files are a person's", async (_which, name, settings) => {
  const { repository, finish, prompts } = project(name);
  repository.write({
    'notes.md': PRIVATE['notes.md'],
    '.context/PROGRESS.md': 'Status: in_progress\n\n- [ ] add a\n',
  });

  const run = await finish(settings, finishing('touch a'));
  expect(run).toMatchObject({ worktree: null, branch: 'main', commit: repository.git('rev-parse', 'main') });
  expect(prompts()[0]).toContain('notes.md');
  expect(filesAt(repository, run.commit)).toEqual(['README.md', 'a']);
  expect(repository.read('notes.md')).toBe(PRIVATE['notes.md']);
});

test('changes that come while a run is queued send it to a worktree too', async () => {
  const { api } = stack;
  const { repository, start } = project('queued');
  await api.call('POST', '/fleet/halt');
  const { id, worktree } = await start({}, finishing('touch a'));
  repository.write(PRIVATE);
  await api.call('POST', '/fleet/release');

  expect(worktree).toBeNull();
  const run = await api.reaches(id, 'done');
  expect(run).toMatchObject({
    branch: `hal/run-${id}`,
    base: 'main',
    notice: expect.stringContaining('worktree'),
  });
  expect(filesAt(repository, run.commit)).toEqual(['README.md', 'a']);
});

test("in place, the result is the branch's commit, verified without the person's files, which no milestone takes along", async () => {
  const { repository, finish, addRemote, prompts } = project('published', { '.env.template': 'PASSWORD=\n' });
  const remote = addRemote();
  repository.write(PRIVATE);
  repository.git('add', '.env.template');

  const run = await finish(
    { inPlace: true, verify: 'test -e a.txt && test ! -e notes.md' },
    finishing('echo a > a.txt'),
  );
  await stack.api.until('the push', () => remote.git('for-each-ref', 'refs/hal/milestones'));

  expect(prompts()[0]).toMatch(
    /on the branch main[^]*a person's uncommitted changes: \.env\.template, notes\.md/,
  );
  expect(run).toMatchObject({ verified: true, worktree: null, commit: repository.git('rev-parse', 'main') });
  expect(filesAt(repository, run.commit)).toEqual(['.env.template', 'README.md', 'a.txt']);
  expect(repository.git('status', '--porcelain')).toBe('M  .env.template\n?? notes.md');
  expectNothingPrivate(remote.everything());
});

test("neither a delegate on another node nor a move takes a person's files along", async () => {
  const { api, machine } = stack;
  const { repository, addRemote } = project('travelling', { '.env.template': 'PASSWORD=\n' });
  const remote = addRemote();
  repository.git('clone', '--quiet', remote.address, machine.path('far/travelling'));
  const far = new Repository(machine.path('far/travelling'), null);
  const agent = await startNode('far', 'travelling', far);
  repository.write(PRIVATE);

  const first = leading(shell('echo loose > loose.txt'), delegate('researcher', 'Read.', { node: 'far' }));
  const home = bySession(
    (call) => (call.userTexts.length === 2 ? HANG(call) : first(call)),
    byPrompt(finishing('true')),
  );
  machine.teach('travelling', byRole({ none: home, researcher: byPrompt([shell('ls -a')]) }));
  const { id } = await api.start('travelling', { inPlace: true, node: 'node-1' });
  await api.logged(id, 'run.resumed');
  await api.steer('restart', id, { node: 'far' });
  const run = await api.reaches(id, 'done');
  await agent.stop();

  expect(filesAt(far, run.commit)).toEqual(['.env.template', 'README.md', 'loose.txt']);
  expect(remote.git('for-each-ref', 'refs/hal/runs')).toMatch(/lent-[^]*move-|move-[^]*lent-/);
  expectNothingPrivate(remote.everything());
  expect(repository.read('notes.md')).toBe(PRIVATE['notes.md']);
});

test("a person's line that the session commits is in the diff and before the reviewer, and is pushed only when approved", async () => {
  const { api, machine } = stack;
  const { repository, addRemote } = project('shipped', { 'code.txt': CODE });
  const remote = addRemote();
  repository.write({ 'code.txt': `DO NOT SHIP\n${CODE}` });
  const author = byPrompt(finishing(`echo seven >> code.txt; git ${GIT_IDENTITY} commit -qam Seven`));
  machine.teach('shipped', byRole({ none: author, validator: byPrompt([verdict('pass', 'Fine.')]) }));

  const run = await api.reaches((await api.start('shipped', { inPlace: true })).id, 'done');
  expect(await output('diff', run.id)).toContain('+DO NOT SHIP');
  expect(machine.calls('shipped').at(-1)?.userTexts[0]).toMatch(
    /a person had left uncommitted[^]*\+DO NOT SHIP/,
  );

  const approval = await api.until('the approval', async () => (await api.approvals())[0]);
  expect(approval).toMatchObject({ kind: 'result', detail: expect.stringContaining('code.txt') });
  expect(remote.everything()).not.toContain('DO NOT SHIP');
  await api.call('POST', `/approvals/${approval.id}/approve`);
  await api.until('the push', () => remote.git('rev-parse', 'main') === run.commit);
});

test("Hal commits the session's part of a file, and leaves the person's part uncommitted", async () => {
  const { repository, finish } = project('separate', { 'code.txt': CODE });
  repository.write({ 'code.txt': `DO NOT SHIP\n${CODE}` });
  const run = await finish(
    { inPlace: true, verify: '! grep SHIP code.txt' },
    finishing('echo seven >> code.txt'),
  );

  expect(run.verified).toBe(true);
  expect(repository.git('show', `${run.commit}:code.txt`)).toBe(`${CODE}seven`);
  expect(repository.git('diff', '--unified=0')).toMatch(/@@\n\+DO NOT SHIP$/);
});

test('what a person writes while the model thinks is theirs too', async () => {
  const { api, machine } = stack;
  const { repository } = project('meanwhile');
  machine.teach('meanwhile', async (call) => {
    const askedAt = Date.now();
    // File times lag the clock by up to a tick, and a write in the tick of a tool call counts as the tool's.
    if (call.toolResults === 1)
      await until('a write that is dated after the request', () => {
        repository.write(PRIVATE);
        return statSync(`${repository.directory}/notes.md`).ctimeMs > askedAt;
      });
    return (
      [shell('touch a'), { ...shell('touch b'), delayMs: 300 }, ...finishing('true')][call.toolResults] ?? {
        text: 'Done.',
      }
    );
  });
  const run = await api.reaches((await api.start('meanwhile')).id, 'done');
  expect(filesAt(repository, run.commit)).toEqual(['README.md', 'a', 'b']);
  expect(repository.read('notes.md')).toBe(PRIVATE['notes.md']);
});

test('a switch of branch under a run holds it, with both names, until it is undone', async () => {
  const { api, machine } = stack;
  const { repository, addRemote } = project('switched');
  const remote = addRemote();
  const main = repository.git('rev-parse', 'main');
  repository.git('switch', '--quiet', '--create', 'feature');
  const [asked, answer] = [gate(), gate()];
  machine.teach('switched', async (call) => {
    asked.open();
    await answer.opened;
    return byPrompt(finishing(`touch a; ${COMMIT}`))(call);
  });

  const { id } = await api.start('switched');
  await asked.opened;
  repository.git('switch', '--quiet', 'main');
  answer.open();
  expect((await api.reaches(id, 'waiting', 'checkout_changed')).detail).toMatch(
    /branch feature.*branch main/,
  );
  await api.logged(id, 'session.idle');
  expect(repository.has('a')).toBe(false);

  repository.git('switch', '--quiet', 'feature');
  const run = await api.reaches(id, 'done');
  await api.until('the push', () => remote.git('rev-parse', 'feature') === run.commit);
  expect([repository.git('rev-parse', 'main'), remote.git('rev-parse', 'main')]).toEqual([main, main]);
});

test("a session's own brief look at another commit is not cut off", async () => {
  const { repository, finish } = project('looking', { 'code.txt': CODE });
  const run = await finish({}, finishing('git checkout -q HEAD~; sleep 1.2; git checkout -q -; touch a'));
  expect(filesAt(repository, run.commit)).toEqual(['README.md', 'a', 'code.txt']);
  expect(await stack.api.eventTypes(run.id, /checkoutChanged/)).toEqual([]);
});

test("what `git clean -fdx` and `git reset --hard` destroy of a person's is there at the end, and the report says so", async () => {
  const { repository, finish } = project('cleaned', {
    '.gitignore': '.env\nlocal.db\ndata/\n',
    'code.txt': CODE,
  });
  const own = {
    '.env': 'KEY=1\n',
    'local.db': '\0\x01rows',
    'data/seed.csv': 'a,b\n',
    'notes.md': 'Mine.\n',
    'code.txt': `${CODE}mine\n`,
  };
  repository.write(own);
  const run = await finish(
    { inPlace: true, verify: 'test -e .env' },
    finishing('git clean -qfdx; git reset -q --hard; touch a'),
  );

  expect(Object.fromEntries(Object.keys(own).map((path) => [path, repository.read(path)]))).toEqual(own);
  expect(filesAt(repository, run.commit)).toEqual(['.gitignore', 'README.md', 'a', 'code.txt']);
  expect(await output('report', run.id)).toMatch(/Hal put them back: .*\.env.*local\.db/);
  await stack.api.until(
    'the copies to go',
    () => !existsSync(stack.machine.path('hal/agent/ignored-files', run.id)),
  );
});

test('a run whose folder is renamed waits at once, makes nothing in its place, and goes on when it is back', async () => {
  const { api, machine } = stack;
  const { directory } = machine.repository('renamed');
  const [asked, answer] = [gate(), gate()];
  machine.teach('renamed', async (call) => {
    asked.open();
    await answer.opened;
    return byPrompt([
      { tool: 'write', args: { filePath: `${directory}/src/a.txt`, content: 'a' } },
      ...finishing('true'),
    ])(call);
  });

  const { id } = await api.start('renamed');
  await asked.opened;
  renameSync(directory, `${directory}-old`);
  answer.open();
  expect((await api.reaches(id, 'waiting', 'checkout_changed')).detail).toContain(`${directory} is gone`);
  await api.logged(id, 'session.idle');
  expect(machine.calls('renamed')).toHaveLength(1);
  expect(existsSync(directory)).toBe(false);

  renameSync(`${directory}-old`, directory);
  expect(filesAt(machine.repository('renamed'), (await api.reaches(id, 'done')).commit)).toContain(
    'src/a.txt',
  );
});

test("a person's unfinished rebase holds the start, and is never aborted", async () => {
  const { api, machine } = stack;
  const { repository, start } = project('rebasing', { 'a.txt': 'base\n' });
  repository.git('switch', '--quiet', '--create', 'side');
  repository.commit({ 'a.txt': 'side\n' });
  repository.git('switch', '--quiet', 'main');
  repository.commit({ 'a.txt': 'main\n' });
  expect(() => repository.git('rebase', 'side')).toThrow('could not apply');

  const { id } = await start({}, finishing('touch b'));
  expect((await api.reaches(id, 'waiting', 'blocked')).detail).toContain('`git rebase`');
  expect(repository.read('a.txt')).toContain('<<<<<<<');
  expect(machine.calls('rebasing')).toEqual([]);

  repository.git('rebase', '--abort');
  await api.steer('resume', id);
  expect(await api.reaches(id, 'done')).toMatchObject({ baseCommit: repository.git('rev-parse', 'main') });
});

test('an unreadable file is left out of the snapshot and named, and the run goes on', async () => {
  const { repository, finish } = project('unreadable');
  repository.write({ 'locked.txt': 'Not for the agent.', 'notes.md': 'Mine.' });
  chmodSync(`${repository.directory}/locked.txt`, 0);
  const agent = await startNode('plain', 'unreadable', repository);
  const run = await finish({ inPlace: true }, finishing('touch a'));
  await agent.stop();

  expect(run.cautions).toContain('No snapshot holds locked.txt (unreadable).');
  expect(filesAt(repository, `refs/hal/runs/${run.id}/start`)).toEqual(['README.md', 'notes.md']);
  expect(filesAt(repository, run.commit)).toEqual(['README.md', 'a']);
});

async function killAfter(name: string, command: string) {
  const { api, machine } = stack;
  const { id } = await project(name).start({}, [shell(`${command}; ${awaitFile(machine.path('never'))}`)]);
  await api.until('the work', () => machine.repository(name).has('half.txt'));
  await api.steer('kill', id);
  await api.logged(id, 'run.measured');
  return id;
}

test("what a killed run has left is not a person's", async () => {
  await killAfter('leftover', 'echo half > half.txt');
  const { repository, finish, prompts } = project('leftover');
  const run = await finish({}, finishing('touch rest.txt'));

  expect(run).toMatchObject({ worktree: null, notice: null });
  expect(prompts()[0]).toContain('Earlier work left these files uncommitted: half.txt');
  expect(filesAt(repository, run.commit)).toEqual(['README.md', 'half.txt', 'rest.txt']);
});

test("retention keeps the only copy of a killed run's work, with a reminder, until it is landed or discarded", async () => {
  const { api, machine } = stack;
  const [kept, landed] = [
    await killAfter('killed', 'echo half > half.txt'),
    await killAfter('merged', 'echo half > half.txt'),
  ];
  const refsOf = (name: string) => machine.repository(name).git('for-each-ref', 'refs/hal/runs');
  machine.repository('killed').git('clean', '--force', '--quiet');
  machine.repository('merged').commit({});
  await stack.supervisor.stop();
  await stack.startSupervisor({ config: { retention_days: 1 / 86_400 } });

  const reminders = async () =>
    (await api.status()).alerts.filter(({ cause }) => cause.startsWith('unlanded/'));
  await api.until(`the snapshots of ${landed} to go`, () => refsOf('merged') === '');
  const [reminder] = await api.until(
    'the reminder',
    async () => (await reminders()).length > 0 && reminders(),
  );
  expect(reminder?.message).toContain(kept);
  expect(await output('diff', kept)).toContain('+half');

  machine
    .repository('killed')
    .git(...(/`git (update-ref.*?)`/.exec(reminder?.hint ?? '')?.[1]?.split(' ') ?? []));
  await api.until(
    'the reminder to go',
    async () => (await reminders()).length === 0 && refsOf('killed') === '',
  );
});
