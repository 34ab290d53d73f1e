import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, jest, test } from '@jest/globals';
import { Repository } from '../../../test/support/repository.js';
import { scratchFolders } from '../../../test/support/scratch.js';

// No mode keeps root from reading a file.
jest.unstable_mockModule('node:fs', () => ({
  ...fs,
  accessSync(file: string, mode: number) {
    if (file.endsWith('locked.txt')) throw new Error('EACCES');
    fs.accessSync(file, mode);
  },
}));
const { filesIn, Workshop } = await import('../../../test/support/workshop.js');
const { changedFilesIn } = await import('./changed-files.js');

const MB = 2 ** 20;
const newFolder = scratchFolders();

function grow({ directory }: { directory: string }, path: string, bytes: number) {
  fs.appendFileSync(join(directory, path), '');
  fs.truncateSync(join(directory, path), bytes);
}

test('a large and an unreadable file are named, and are in no snapshot and no result', async () => {
  const [project, workshop] = [new Repository(newFolder()), new Workshop(newFolder())];
  const run = await workshop.begin(project);
  await run.turn(() => {
    project.write({ 'locked.txt': 'mine', 'work.txt': 'work', 'node_modules/a/index.js': '' });
    grow(project, 'dump.bin', 300 * MB);
  });

  const { commit } = await workshop.ownership.snapshot(run.place, 'handover-1');
  const result = await run.result();

  const named = 'dump.bin (over 10 MB), locked.txt (unreadable).';
  expect([workshop.cautions, result]).toMatchObject([
    [`No snapshot holds ${named}`],
    { leftOut: [`The result leaves out ${named}`] },
  ]);
  for (const tree of [commit, result.commit])
    expect(filesIn(project, tree)).toEqual(['README.md', 'work.txt']);
  const sizes = project.git('cat-file', '--batch-all-objects', '--batch-check=%(objectsize)').split('\n');
  expect(Math.max(...sizes.map(Number))).toBeLessThan(1000);
});

test('a tracked file is part of the result at any size', async () => {
  const project = new Repository(newFolder(), { 'model.bin': 'small' });
  const run = await new Workshop(newFolder()).begin(project);
  await run.turn(() => grow(project, 'model.bin', 11 * MB));

  expect(await run.result()).toMatchObject({ outcome: 'committed', leftOut: [] });
  expect(project.git('cat-file', '-s', 'HEAD:model.bin')).toBe(String(11 * MB));
});

test('past 200 MB in all, the largest files are left out', async () => {
  const directory = newFolder();
  const names = Array.from({ length: 21 }, (_, index) => `part-${index}`);
  for (const [index, name] of names.entries()) grow({ directory }, name, 10 * MB - index);

  const { present, skipped } = await changedFilesIn(directory, names.map((name) => `? ${name}\0`).join(''));
  expect([present.length, [...skipped]]).toMatchObject([20, [['part-0', { why: 'excess' }]]]);
});

test("packages among a test's fixtures are work", async () => {
  const project = new Repository(newFolder());
  const run = await new Workshop(newFolder()).begin(project);
  const fixture = 'test/fixtures/app/node_modules/a/index.js';
  await run.turn(() =>
    project.write({ [fixture]: '', 'test/fixtures/.DS_Store': '', 'test/node_modules/b.js': '' }),
  );

  expect(filesIn(project, (await run.result()).commit)).toEqual(['README.md', fixture]);
});

test('a file whose name is not UTF-8 is named as left out', async () => {
  const project = new Repository(newFolder());
  const run = await new Workshop(newFolder()).begin(project);
  await run.turn(() => fs.writeFileSync(Buffer.from(`${project.directory}/caf\xe9.txt`, 'latin1'), 'work'));

  expect(await run.result()).toMatchObject({
    leftOut: ['The result leaves out caf\uFFFD.txt (a name that is not UTF-8).'],
  });
});
