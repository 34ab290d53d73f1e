import { expect, test } from '@jest/globals';
import { Repository } from '../../../test/support/repository.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { archiveNotesOfOtherGoal, notesDescribeWork, recordNotesOwner } from './notes-owner.js';

const [PROGRESS, ARCHIVED] = ['.context/PROGRESS.md', '.context/archive/r1/PROGRESS.md'];
const NOTES = { [PROGRESS]: 'Status: in_progress\n\nNext: the parser.\n' };

const newFolder = scratchFolders();

async function leftBy(isDone: boolean, committed: Record<string, string> = { 'a.txt': '' }) {
  const project = new Repository(newFolder(), committed);
  project.write(NOTES);
  await recordNotesOwner(project.workspace, { runId: 'r1', goalId: 'parser', isDone });
  return project;
}

test.each([
  { isDone: true, goalId: 'parser', areArchived: true },
  { isDone: true, goalId: null, areArchived: true },
  { isDone: false, goalId: 'printer', areArchived: true },
  { isDone: false, goalId: 'parser', areArchived: false },
  { isDone: false, goalId: null, areArchived: false },
])('notes go on only with unfinished work: %j', async ({ isDone, goalId, areArchived }) => {
  const project = await leftBy(isDone);
  expect(await notesDescribeWork(project.workspace)).toBe(!isDone);

  await archiveNotesOfOtherGoal(project.workspace, goalId);
  expect(project.has(PROGRESS)).toBe(!areArchived);
  expect(project.read(areArchived ? ARCHIVED : PROGRESS)).toBe(
    `Status: ${isDone ? 'done' : 'in_progress'}\n\nNext: the parser.\n`,
  );
});

test('notes that a person has written since are theirs', async () => {
  const project = await leftBy(true);
  project.write({ [PROGRESS]: 'Next: the printer.\n' });

  await archiveNotesOfOtherGoal(project.workspace, 'printer');
  expect([await notesDescribeWork(project.workspace), project.read(PROGRESS)]).toEqual([
    true,
    'Next: the printer.\n',
  ]);
});

test('notes that the repository tracks are neither marked nor moved', async () => {
  const project = await leftBy(true, NOTES);
  await archiveNotesOfOtherGoal(project.workspace, 'printer');
  expect(project.git('status', '--porcelain')).toBe('');
});
