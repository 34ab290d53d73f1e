import { expect, test } from '@jest/globals';
import { Repository } from '../../../test/support/repository.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { commitsOn, fetchedCommits } from './remote.js';

const newFolder = scratchFolders();

function cloned() {
  const origin = new Repository(newFolder());
  return { origin, clone: origin.cloneTo(newFolder()) };
}

test('what only another remote has counts as not yet pushed', async () => {
  const { origin, clone } = cloned();
  clone.git('remote', 'add', 'mirror', origin.cloneTo(newFolder()).directory);
  clone.commit({ 'a.txt': 'a' });
  clone.git('push', '--quiet', 'mirror', 'HEAD:refs/heads/copy');

  expect(await commitsOn(clone.directory, 'origin')).toEqual([origin.git('rev-parse', 'HEAD')]);
  expect(await commitsOn(clone.directory, 'mirror')).toContain(clone.git('rev-parse', 'HEAD'));
});

test("a fetched commit is somebody else's, and a pushed one is not", async () => {
  const { origin, clone } = cloned();
  origin.commit({ 'theirs.txt': 'a' });
  clone.git('pull', '--quiet', '--ff-only');
  clone.commit({ 'ours.txt': 'b' });
  clone.git('push', '--quiet', 'origin', 'HEAD:refs/heads/ours');

  const fetched = await fetchedCommits(clone.directory);
  expect(fetched).toContain(origin.git('rev-parse', 'HEAD'));
  expect(fetched).not.toContain(clone.git('rev-parse', 'HEAD'));
});
