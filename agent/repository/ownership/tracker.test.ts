import {
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, expect, jest, test } from '@jest/globals';
import { failWithFullDisk } from '../../../test/support/failures.js';
import { Repository } from '../../../test/support/repository.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { until } from '../../../test/support/until.js';
import { currentBoot } from '../../../platform/boot.js';
import { pause as sleep } from '../../../platform/waiting.js';
import { filesIn, Workshop } from '../../../test/support/workshop.js';
import { readOwnership } from './record.js';
import type { TimeSpan } from './tracker.js';
import { TreeScan } from './tree-scan.js';

const LINES = 'one\ntwo\nthree\nfour\nfive\n';
const newFolder = scratchFolders();

afterEach(() => void jest.restoreAllMocks());

async function begun(prepare: (project: Repository) => unknown = () => {}) {
  const project = new Repository(newFolder(), { '.gitignore': '.env\ndata/\nvendor/\n', 'a.txt': LINES });
  prepare(project);
  const workshop = new Workshop(newFolder());
  return { project, workshop, run: await workshop.begin(project) };
}

/** Gives a span in which the files were written, and no others. */
async function whileThinking(project: Repository, files: Record<string, string>): Promise<TimeSpan> {
  const pause = (from: number) => until('the clock', () => Date.now() > from + 100 && Date.now());
  const from = await pause(Date.now());
  await pause(from);
  project.write(files);
  const to = await pause(statSync(join(project.directory, Object.keys(files)[0])).ctimeMs);
  await pause(to);
  return [from, to];
}

test("what is written while the model thinks is a person's, and no progress", async () => {
  const { project, run } = await begun();
  const idle: TimeSpan[] = [];
  const alone = await run.turn(
    async () => idle.push(await whileThinking(project, { 'draft.md': 'My draft.\n' })),
    idle,
  );
  const beside = await run.turn(async () => {
    project.write({ 'before.txt': 'A tool wrote this.\n' });
    idle.push(await whileThinking(project, { 'a.txt': `mine\n${LINES}` }));
    project.write({ 'after.txt': 'And this.\n' });
  }, idle);

  expect([alone, beside]).toEqual([null, expect.any(String)]);
  expect(await run.result()).toMatchObject({ leftOut: [expect.stringContaining('a.txt, draft.md')] });
  expect(project.git('show', '--format=', '--name-only')).toBe('after.txt\nbefore.txt');
});

test("what an earlier run has left is not a person's, but what they add to it is", async () => {
  const { project, workshop, run } = await begun();
  await run.turn(() => project.write({ 'left.txt': 'left\n', 'a.txt': `${LINES}six\n` }));
  await run.end();
  project.write({ 'a.txt': `mine\n${LINES}six\n` });

  const next = await workshop.begin(project, { runId: 'r2' });
  await next.result();
  expect([next.personal, project.git('show', 'HEAD:a.txt', 'HEAD:left.txt')]).toEqual([
    ['a.txt'],
    `${LINES}six\nleft`,
  ]);
});

test("what setup and verify make is in no result, but verify's fixes are", async () => {
  const { project, run } = await begun();
  await run.work('setup', () => symlinkSync(newFolder(), join(project.directory, 'vendor')));
  await run.turn(() => project.commit({ 'work.txt': 'work\n' }));
  await run.work('verify', () => project.write({ 'report.xml': '<passed/>', 'work.txt': 'fixed\n' }));

  const { commit } = await run.result();
  expect(filesIn(project, commit)).toEqual(['.gitignore', 'a.txt', 'work.txt']);
  expect(project.git('show', `${commit}:work.txt`)).toBe('fixed');
});

test('a file that setup made and the run has changed is named', async () => {
  const { project, workshop, run } = await begun();
  await run.work('setup', () =>
    project.write({ 'app.lock': 'a\n', 'app.cache': 'a\n', 'added.lock': 'a\n' }),
  );
  await run.work('verify', () => project.write({ 'app.cache': 'a\nb\n' }));
  await run.turn(() => {
    project.write({ 'app.lock': 'a\nb\n', 'added.lock': 'a\nb\n' });
    project.git('add', '--force', 'added.lock');
  });

  expect(filesIn(project, (await run.result()).commit)).toEqual(['.gitignore', 'a.txt', 'added.lock']);
  expect(workshop.cautions).toEqual([
    expect.stringMatching(/^The run changed files that setup made.*: app.lock.$/),
  ]);
});

test("what differs in a new worktree before its first turn is not the run's", async () => {
  const project = new Repository(newFolder(), { 'stamp.txt': 'committed\n' });
  const hook = join(project.directory, '.git/hooks/post-checkout');
  mkdirSync(dirname(hook), { recursive: true });
  writeFileSync(hook, '#!/bin/sh\necho stamped > stamp.txt; echo made > made.txt\n', { mode: 0o755 });
  const run = await new Workshop(newFolder()).begin(project, { isWorktree: true });
  await run.turn(() => run.checkout.write({ 'work.txt': 'work\n' }));
  const { commit } = await run.result();

  expect(run.checkout.read('made.txt')).toBe('made\n');
  expect(project.git('show', '--format=', '--name-only', commit)).toBe('work.txt');
});

function withLargeFiles(project: Repository) {
  project.write({ '.env': 'PASSWORD=mine\n', 'data/large.db': 'rows', 'video.mp4': 'frames' });
  for (const path of ['data/large.db', 'video.mp4'])
    truncateSync(join(project.directory, path), 11 * 2 ** 20);
}

test('deleted files that no snapshot holds are put back, at any size', async () => {
  const { project, workshop, run } = await begun(withLargeFiles);
  await run.turn(() => project.git('clean', '-fdx'));
  expect(await run.result()).toMatchObject({ isEmpty: true });
  await run.end();

  expect(project.read('.env')).toBe('PASSWORD=mine\n');
  expect([project.read('data/large.db').slice(0, 4), project.read('video.mp4').slice(0, 6)]).toEqual([
    'rows',
    'frames',
  ]);
  expect(workshop.cautions).toContainEqual(
    expect.stringContaining('put them back: .env, data/large.db, video.mp4.'),
  );
  expect(statSync(join(project.directory, 'video.mp4'))).toMatchObject({ nlink: 1, size: 11 * 2 ** 20 });
});

test('a deleted file of which no link could be made is named', async () => {
  const project = new Repository(newFolder(), { '.gitignore': '.env\ndata/\n' });
  withLargeFiles(project);
  const workshop = new Workshop(newFolder());
  // A folder in the link's place fails it as another file system would.
  mkdirSync(join(workshop.folder, 'ignored-files/r1/files/data/large.db'), { recursive: true });
  const run = await workshop.begin(project);
  await run.turn(() => project.git('clean', '-fdx'));

  expect(workshop.cautions).toContainEqual(expect.stringContaining('could keep no copy of: data/large.db.'));
});

test('a large file that the run replaces is kept, and one that it writes into has no link left', async () => {
  const { project, workshop, run } = await begun(withLargeFiles);
  await run.turn(() => {
    project.write({ 'new.mp4': 'other', 'data/large.db': 'more rows' });
    renameSync(join(project.directory, 'new.mp4'), join(project.directory, 'video.mp4'));
  });
  await run.end();

  expect(workshop.cautions).toContainEqual(
    expect.stringContaining('replaced ignored or large files: video.mp4.'),
  );
  expect(statSync(join(workshop.folder, 'ignored-files/r1/files/video.mp4')).size).toBe(11 * 2 ** 20);
  expect(statSync(join(project.directory, 'data/large.db')).nlink).toBe(1);
});

test("a file in the place of an ignored folder does not stop the run, and the person's are kept", async () => {
  const { project, workshop, run } = await begun((it) => it.write({ 'data/small.db': 'rows' }));
  await run.turn(() => {
    rmSync(join(project.directory, 'data'), { recursive: true });
    project.write({ data: 'A file.\n' });
  });
  await run.end((await run.result()).commit);

  expect(workshop.cautions).toEqual([
    expect.stringContaining('replaced ignored or large files: data/small.db.'),
  ]);
  expect(readFileSync(join(workshop.folder, 'ignored-files/r1/files/data/small.db'), 'utf8')).toBe('rows');
});

test('a copy of an ignored file is in no result, whatever its name', async () => {
  const { project, run } = await begun((it) =>
    it.write({ '.env': 'PASSWORD=mine\n', 'data/"a"\n': 'Other rows.' }),
  );
  await run.turn(() => project.write({ '.env.example': 'PASSWORD=mine\n', rows: 'Other rows.' }));

  expect(await run.result()).toMatchObject({
    isEmpty: true,
    leftOut: [expect.stringContaining('.env.example, rows')],
  });
});

test('a tracked file may be moved, also if an ignored one equals it', async () => {
  const { project, run } = await begun((it) => it.write({ 'data/built.txt': LINES }));
  await run.turn(() => project.git('mv', 'a.txt', 'b.txt'));

  expect(await run.result()).toMatchObject({ leftOut: [], cautions: [] });
  expect(filesIn(project, 'HEAD')).toEqual(['.gitignore', 'b.txt']);
});

test("a person's stash outlasts a session's pop, and stays out of the result", async () => {
  const { project, run } = await begun((it) => {
    it.write({ 'a.txt': `mine\n${LINES}`, 'draft.md': 'My draft.\n' });
    it.git('stash', '--include-untracked', '--message=Later');
  });
  const stashes = project.git('stash', 'list');
  // With nothing to save, the first makes no stash.
  await run.turn(() => [
    project.git('stash'),
    project.git('stash', 'pop'),
    project.write({ 'work.txt': '' }),
  ]);
  await run.result();

  expect([project.git('stash', 'list'), project.git('show', '--format=', '--name-only')]).toEqual([
    stashes,
    'work.txt',
  ]);
});

test("a session's own stash is its own in a later turn", async () => {
  const { project, run } = await begun();
  await run.turn(() => [project.write({ 'a.txt': 'work\n' }), project.git('stash')]);
  await run.turn(() => project.git('stash', 'pop'));
  await run.result();

  expect([project.git('stash', 'list'), project.git('show', 'HEAD:a.txt')]).toEqual(['', 'work']);
});

/** Takes a step on a full disk, well apart from the writes before and after it. */
async function onFullDisk(step: () => Promise<unknown>) {
  await sleep(100);
  jest.spyOn(TreeScan, 'of').mockImplementationOnce(failWithFullDisk);
  await expect(step()).rejects.toThrow('no space');
  await sleep(100);
}

test.each(['verify', 'run'] as const)(
  "an edit after an end of %s that could not be saved is a person's",
  async (author) => {
    const { project, workshop, run } = await begun();
    const { ownership } = workshop;
    await ownership.beginWrite(run.place, 'w1', author);
    project.write({ '.gitignore': '.env\n' });
    await onFullDisk(() => ownership.endWrite(run.place, 'w1', author));
    project.write({ 'a.txt': `mine\n${LINES}` });

    expect(await ownership.personalPaths(run.place)).toEqual(['a.txt']);
    project.write({ 'later.txt': 'mine' });
    await run.result();
    expect(project.git('show', '--format=', '--name-only')).toBe('.gitignore');
  },
);

test('a turn that begins while the last end is still unsaved keeps its work', async () => {
  const { project, workshop, run } = await begun();
  const { ownership } = workshop;
  await ownership.beginWrite(run.place, 'ses1', 'run');
  await onFullDisk(() => ownership.endWrite(run.place, 'ses1', 'run'));
  project.write({ 'draft.txt': 'mine' });
  await onFullDisk(() => ownership.beginWrite(run.place, 'ses1', 'run'));
  project.write({ 'work.txt': 'work' });
  expect(await ownership.personalPaths(run.place)).toEqual(['draft.txt']);
  project.write({ 'work2.txt': 'work' });
  await ownership.beginWrite(run.place, 'job1', 'run');
  await ownership.endWrite(run.place, 'job1', 'run');
  await ownership.endWrite(run.place, 'ses1', 'run');

  await run.result();
  expect(project.git('show', '--format=', '--name-only')).toBe('work.txt\nwork2.txt');
});

test("an unsaved end is saved once there is room, so a later deletion is a person's", async () => {
  const { project, workshop, run } = await begun();
  const { ownership } = workshop;
  await ownership.beginWrite(run.place, 'ses1', 'run');
  await onFullDisk(() => ownership.endWrite(run.place, 'ses1', 'run'));
  await until('the end to be saved', async () => (await readOwnership(run.place))?.writers.size === 0);
  rmSync(join(project.directory, 'a.txt'));

  expect(await ownership.personalPaths(run.place)).toEqual(['a.txt']);
});

test.each([
  ["a restart of the machine is a person's", 'another boot', ['draft.md']],
  ["a step of the clock is still the turn's", currentBoot().id, []],
])('what is written after %s', async (_, id, personal) => {
  const { project, workshop, run } = await begun();
  await workshop.ownership.beginWrite(run.place, 'ses1', 'run');
  await workshop.ownership.beginWrite(run.place, 'job1', 'run');
  project.write({ 'work.txt': 'work' });
  const [at] = await whileThinking(project, { 'draft.md': 'mine' });

  const { ownership } = new Workshop(workshop.folder, { id, at });
  await ownership.endWritesOf(run.place, () => true);
  expect(await ownership.personalPaths(run.place)).toEqual(personal);
});

test("a turn that a person prompts in the harness after a restart of the machine is the run's", async () => {
  const { project, workshop, run } = await begun();
  const [at] = await whileThinking(project, { 'work.txt': 'work' });

  const { ownership } = new Workshop(workshop.folder, { id: 'another boot', at });
  await ownership.endWrite(run.place, 'ses1', 'run');
  expect(await ownership.personalPaths(run.place)).toEqual([]);
});

test.each([
  [['ses1'], ['draft.md']],
  [['ses1', 'job1'], []],
])('a scan in the middle of a turn knows its idle times, if it is alone: %j', async (writers, personal) => {
  const { project, workshop, run } = await begun();
  const { ownership } = workshop;
  for (const writer of writers) await ownership.beginWrite(run.place, writer, 'run');
  const span = await whileThinking(project, { 'draft.md': 'mine' });
  ownership.followIdleTimes(run.place, 'ses1', () => [span]);

  await ownership.beginWrite(run.place, 'job2', 'run');
  await ownership.endWritesOf(run.place, () => true);
  expect(await ownership.personalPaths(run.place)).toEqual(personal);
});
