import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, jest, test } from '@jest/globals';
import { codeOf } from '../../protocol/errors.js';
import { endRun } from '../../protocol/requests/index.js';
import { silentLog, thrownBy } from '../../test/support/failures.js';
import { Repository } from '../../test/support/repository.js';
import { scratchFolders } from '../../test/support/scratch.js';
import { filesIn, Workshop } from '../../test/support/workshop.js';
import { placeholderHarness } from '../harness/placeholder.js';
import { Jobs } from '../jobs/index.js';
import { RunEndRecorder } from '../reports/index.js';
import { Projects } from '../repository/projects.js';
import { VerifyCopies } from '../repository/results/index.js';
import { Sessions } from '../sessions/index.js';
import { lifecycleHandlers } from './lifecycle-handlers.js';
import { OpenRuns } from './open-runs.js';
import { repairHandler } from './repair-handler.js';

const newFolder = scratchFolders();
const RUN = { runId: 'r1', epoch: 1 };

/** A node with no records, in the middle of a turn. A person had left files, and added one between two turns. */
async function afterLoss() {
  const project = new Repository(newFolder(), { '.gitignore': '*.local.js\n' });
  project.write({ 'draft.txt': 'mine', 'mine.local.js': 'mine' });
  const workshop = new Workshop(newFolder());
  const { ownership } = workshop;
  const run = await workshop.begin(project);
  project.write({ 'later.txt': 'mine' });
  await ownership.beginWrite(run.place, 'ses1', 'run');
  project.write({ 'work.txt': 'work', 'work.local.js': 'work' });

  const events: string[] = [];
  const sink = { emit: ({ type }) => void events.push(type) };
  const harness = { ...placeholderHarness('opencode'), interrupt: jest.fn(async () => {}) };
  const sessionsFolder = newFolder();
  const startSessions = () =>
    new Sessions(sessionsFolder, { getOrPlaceholder: () => harness }, { ownership, sink, log: silentLog });
  const hooks = { prepare: async () => ({}), afterExit: async () => {}, afterLoss: async () => {} };
  const { directory, contextFolder } = project.workspace;
  const deps = {
    ownership,
    runs: new OpenRuns(newFolder()),
    sessions: startSessions(),
    jobs: new Jobs(newFolder(), hooks, sink, silentLog),
    projects: new Projects([{ name: 'app', directory }], () => contextFolder),
  };
  const settings = { verify: null, teardown: null, goalId: null, isGuest: false, readOnly: false };
  const place = {
    ...settings,
    project: 'app',
    directory,
    notesFolder: contextFolder,
    placement: 1,
    branch: run.branch,
  };
  const session = {
    id: 'ses1',
    number: 1,
    harness: 'opencode',
    role: null,
    descendants: [],
    adoptedAt: null,
  };
  const known = { place, session, jobIds: ['verify-1'] };
  const repair = () => repairHandler(deps).act({ ...RUN, ...known }, 'key');
  const kill = () =>
    lifecycleHandlers({
      ...deps,
      endings: new RunEndRecorder(ownership, sink, silentLog),
      worktrees: workshop.worktrees,
      copies: new VerifyCopies(newFolder()),
      progress: { markSeen() {} },
      environments: { release() {} },
      log: silentLog,
    })
      .find(({ type }) => type === endRun)
      ?.act({ ...RUN, known }, 'key');
  return { ...deps, project, run, events, harness, repair, kill, sessionsFolder, startSessions };
}

test("a run that has lost all its records goes on with its own work, and without a person's", async () => {
  const { project, run, runs, sessions, events, harness, repair } = await afterLoss();
  writeFileSync(join(project.directory, '.git/hal-ownership.json'), '');
  const refusals = [() => runs.admit(RUN), () => sessions.get('ses1')].map((work) => codeOf(thrownBy(work)));
  expect(refusals).toEqual(['record_missing', 'record_missing']);

  await repair();

  expect(runs.admit(RUN)).toMatchObject({ branch: run.branch, ignored: ['mine.local.js'] });
  expect(harness.interrupt).toHaveBeenCalled();
  expect(events.filter((type) => /finished|ended|lost/.test(type))).toEqual([
    'job.finished',
    'session.ended',
    'session.lost',
  ]);
  project.write({ 'afterwards.txt': 'mine' });
  const { commit } = await run.result();
  expect(filesIn(project, commit)).toEqual(['.gitignore', 'work.txt']);
  expect(['draft.txt', 'later.txt', 'afterwards.txt'].map((path) => project.read(path))).toEqual(
    Array(3).fill('mine'),
  );
});

test("a session whose record is damaged is still Hal's, so that its model calls are refused", async () => {
  const { repair, sessionsFolder, startSessions } = await afterLoss();
  await repair();
  for (const name of readdirSync(sessionsFolder)) writeFileSync(join(sessionsFolder, name), '');

  const restarted = startSessions();
  expect(['ses1', 'ses2'].map((id) => restarted.isHalSession(id))).toEqual([true, false]);
});

test('a repair that comes after the run has ended brings nothing back', async () => {
  const { runs, events, repair } = await afterLoss();
  await runs.end('r1', async () => {});
  await repair();
  expect([runs.placeOf('r1'), events]).toEqual([null, []]);
});

test("a run that is killed before its repair is stopped and saved, and a person's file is put back", async () => {
  const { project, runs, harness, kill } = await afterLoss();
  rmSync(join(project.directory, 'mine.local.js'));
  await kill();

  expect(harness.interrupt).toHaveBeenCalled();
  expect(filesIn(project, 'refs/hal/runs/r1/end')).toEqual(['.gitignore', 'work.txt']);
  expect([project.read('mine.local.js'), runs.hasEnded('r1')]).toEqual(['mine', true]);
});

test('if the next run has the directory by then, only its session is stopped', async () => {
  const { project, run, runs, harness, kill } = await afterLoss();
  runs.begin(
    { runId: 'r2', epoch: 1 },
    { ...run.place, placement: 1, readOnly: false, lockFolder: join(newFolder(), 'lock') },
  );
  await kill();

  expect(harness.interrupt).toHaveBeenCalled();
  expect([project.git('for-each-ref', 'refs/hal/runs/r1/end'), runs.hasEnded('r1')]).toEqual(['', true]);
});
