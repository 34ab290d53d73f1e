import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { Repository } from '../../../test/support/repository.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { looksDirty, takeSnapshot } from '../snapshots/index.js';
import { commitsSayingDone, isAmongMilestones, isGitWriting } from './committed-done.js';

const PROGRESS = '.context/PROGRESS.md';
const DONE = { [PROGRESS]: 'Status: done\n' };
const WORK = { 'work.txt': 'finished\n' };
const REF = 'refs/hal/milestones/m';

const newFolder = scratchFolders();

function clones() {
  const maker = new Repository(newFolder(), { [PROGRESS]: 'Status: in_progress\n' });
  const other = maker.cloneTo(newFolder());

  async function isOld() {
    const milestone = {
      commit: maker.git('rev-parse', REF),
      ref: REF,
      branch: 'main',
      remote: 'origin',
      node: 'n',
    };
    return isAmongMilestones(other.workspace, await commitsSayingDone(other.workspace), [milestone]);
  }
  return { maker, other, isOld };
}

/** A milestone of 0.1.0 is a snapshot where its files were not committed. */
async function markMilestone(maker: Repository) {
  if (await looksDirty(maker.workspace)) await takeSnapshot(maker.workspace, REF);
  else maker.git('update-ref', REF, 'HEAD');
}

type Step = (maker: Repository) => unknown;
const nothing: Step = () => {};

test.each<[string, Step, Step]>([
  ['the milestone', (maker) => maker.commit({ ...WORK, ...DONE }), nothing],
  ['a commit before the milestone', (maker) => [maker.commit(DONE), maker.write(WORK)], nothing],
  ['the done line, committed just after it', (maker) => maker.commit(WORK), (maker) => maker.commit(DONE)],
  [
    'its uncommitted work, committed since',
    (maker) => maker.write({ ...WORK, ...DONE }),
    (maker) => maker.commit({}),
  ],
  [
    'later commits too',
    (maker) => maker.commit({ ...WORK, ...DONE }),
    (maker) => maker.commit({ later: '' }),
  ],
])('a pull of %s is no new done, even beside a draft', async (_what, before, after) => {
  const { maker, other, isOld } = clones();
  before(maker);
  await markMilestone(maker);
  after(maker);

  other.write({ 'draft.txt': '' });
  other.git('pull', '--quiet');
  expect(await isOld()).toBe(true);
});

test("a person's done is new, uncommitted or committed with new work", async () => {
  const { maker, other, isOld } = clones();
  await markMilestone(maker);

  other.write(DONE);
  expect(await isOld()).toBe(false);
  other.commit(WORK);
  expect(await isOld()).toBe(false);
});

test('a done that is typed again over the committed one is new only with new work', async () => {
  const { maker, other, isOld } = clones();
  maker.commit(DONE);
  await markMilestone(maker);
  other.git('pull', '--quiet');
  utimesSync(join(other.directory, '.git/logs/HEAD'), 1, 1);

  expect(await isOld()).toBe(true);
  other.write(WORK);
  expect(await isOld()).toBe(false);
});

test('a done is not judged while git is at work', async () => {
  const { other } = clones();
  utimesSync(join(other.directory, PROGRESS), 1, 1);
  expect(await isGitWriting(other.workspace)).toBe(false);

  other.write({ '.git/index.lock': '' });
  expect(await isGitWriting(other.workspace)).toBe(true);
});
