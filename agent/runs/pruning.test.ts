import { expect, test } from '@jest/globals';
import { snapshotRef } from '../../protocol/requests/index.js';
import { Repository } from '../../test/support/repository.js';
import { scratchFolders } from '../../test/support/scratch.js';
import { takeSnapshot } from '../repository/snapshots/index.js';
import { pruneRun } from './pruning.js';

const WORK = { 'work.txt': 'work\n' };
const newFolder = scratchFolders();

type Step = (project: Repository) => unknown;
const nothing: Step = () => {};

async function killedAfter(work: Step) {
  const project = new Repository(newFolder());
  await takeSnapshot(project.workspace, snapshotRef('r1', 'start'));
  await takeSnapshot(project.workspace, snapshotRef('r10', 'start'));
  work(project);
  await takeSnapshot(project.workspace, snapshotRef('r1', 'end'));
  return {
    project,
    prune: async (order = {}) => ({
      isKept: await pruneRun(project.workspace, { runId: 'r1', keep: null, isDiscarded: false, ...order }),
      refs: project.git('for-each-ref', '--format=%(refname:lstrip=3)', 'refs/hal').split('\n'),
    }),
  };
}

test.each<[string, Step, Step]>([
  ['was never committed', (project) => project.write(WORK), (project) => project.git('clean', '-f')],
  [
    'is in a commit on no branch',
    (project) => project.commit(WORK),
    (project) => project.git('reset', '--hard', 'HEAD~'),
  ],
])('work that %s keeps its snapshots, until it is discarded', async (_name, work, later) => {
  const { project, prune } = await killedAfter(work);
  later(project);

  expect(await prune()).toEqual({ isKept: true, refs: ['r1/end', 'r1/start', 'r10/start'] });
  expect(await prune({ isDiscarded: true })).toEqual({ isKept: false, refs: ['r10/start'] });
});

test.each<[string, Step, Step]>([
  ['changed nothing', nothing, nothing],
  [
    'committed to another branch',
    (project) => [project.git('switch', '-c', 'side'), project.commit(WORK)],
    (project) => project.git('switch', 'main'),
  ],
  [
    'left what a person has committed since',
    (project) => project.write(WORK),
    (project) => project.commit({ more: '' }),
  ],
])('the snapshots of a run that %s go', async (_name, work, later) => {
  const { project, prune } = await killedAfter(work);
  later(project);
  expect(await prune()).toEqual({ isKept: false, refs: ['r10/start'] });
});

test("only the ref of a done run's result stays", async () => {
  const { project, prune } = await killedAfter((it) => it.commit(WORK));
  project.git('update-ref', snapshotRef('r1', 'check-1'), 'HEAD');
  expect(await prune({ keep: project.git('rev-parse', 'HEAD') })).toEqual({
    isKept: false,
    refs: ['r1/check-1', 'r10/start'],
  });
});
