import { mkdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { identify } from '../../../platform/processes.js';
import { writeProgram } from '../../../test/support/repository-cases.js';
import { Repository } from '../../../test/support/repository.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { filesIn, Workshop } from '../../../test/support/workshop.js';

const newFolder = scratchFolders();
const CODE = 'one\ntwo\nthree\nfour\nfive\n';

function setUp() {
  return { project: new Repository(newFolder(), { 'code.txt': CODE }), workshop: new Workshop(newFolder()) };
}

test('a hook that stages everything gets nothing into the commit that was left out', async () => {
  const { project, workshop } = setUp();
  writeProgram(project, '.git/hooks/pre-commit', 'git add --all');
  project.write({ 'code.txt': `DO NOT SHIP\n${CODE}`, 'notes.md': 'Mine.\n' });
  const run = await workshop.begin(project);
  await run.turn(() => project.write({ 'code.txt': `DO NOT SHIP\n${CODE}six\n`, 'prod.env': 'A=1\n' }));

  const result = await run.result();
  expect(result).toMatchObject({
    outcome: 'committed',
    commit: project.git('rev-parse', 'main'),
    cautions: [],
  });
  expect(filesIn(project, 'main')).toEqual(['code.txt']);
  expect(project.git('log', '--patch', 'main')).not.toContain('SHIP');
  expect(project.git('show', 'main:code.txt')).toContain('six');
});

test('a commit does not wait for what a hook has put in the background', async () => {
  const { project, workshop } = setUp();
  writeProgram(project, '.git/hooks/post-commit', 'sleep 600 & echo $! > .git/pid');
  const run = await workshop.begin(project);
  await run.turn(() => project.write({ 'new.txt': 'new\n' }));
  await run.result();

  const pid = project.pidIn('.git/pid') ?? NaN;
  expect(identify(pid)).toBeDefined();
  process.kill(pid);
});

test("an index that was locked during Hal's commit does not undo it later", async () => {
  const { project, workshop } = setUp();
  const run = await workshop.begin(project);
  await run.turn(() => project.write({ 'code.txt': 'changed\n', 'new.txt': 'new\n' }));
  project.write({ '.git/index.lock': '' });
  await expect(run.result()).rejects.toThrow('index.lock');

  rmSync(join(project.directory, '.git/index.lock'));
  await run.result();
  expect(project.git('status', '--porcelain')).toBe('');
});

test("in a worktree, a linked hook is the worktree's own file, and a failing post-checkout stops nothing", async () => {
  const { project, workshop } = setUp();
  writeProgram(project, 'scripts/pre-commit', 'true');
  project.commit({});
  mkdirSync(join(project.directory, '.git/hooks'), { recursive: true });
  symlinkSync('../../scripts/pre-commit', join(project.directory, '.git/hooks/pre-commit'));
  writeProgram(project, '.git/hooks/post-checkout', 'touch .git/checked-out; exit 1');

  const { checkout } = await workshop.begin(project, { isWorktree: true });
  expect(realpathSync(join(checkout.directory, '.git/hooks/pre-commit'))).toBe(
    realpathSync(join(checkout.directory, 'scripts/pre-commit')),
  );
  expect(checkout.has('.git/checked-out')).toBe(true);
});
