import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, jest, test } from '@jest/globals';
import { commitFixes } from '../../protocol/requests/index.js';
import { failWithFullDisk } from '../../test/support/failures.js';
import { Repository } from '../../test/support/repository.js';
import { scratchFolders } from '../../test/support/scratch.js';
import { Workshop } from '../../test/support/workshop.js';
import { VerifyCopies } from '../repository/results/index.js';
import { jobHooks } from './job-hooks.js';
import { resultHandlers } from './result-handlers.js';

const newFolder = scratchFolders();
const JOB = { id: 'verify-1', runId: 'r1', project: 'app' };
const FIXED = Buffer.from('caf\xe9\r\n', 'latin1');

afterEach(() => void jest.restoreAllMocks());

/** Verify has fixed a.txt in a copy, and is about to end. */
async function afterAutofix() {
  const project = new Repository(newFolder(), { 'a.txt': 'old\n', 'b.txt': 'old\n' });
  const workshop = new Workshop(newFolder());
  const { place, branch, turn, result } = await workshop.begin(project);
  await turn(() => project.write({ 'a.txt': 'unfixed\n' }));
  const { commit } = await result();
  const copies = new VerifyCopies(newFolder());
  const copy = await copies.make(JOB.id, place, { commit, without: [], mayShare: true, takesFixes: true });
  writeFileSync(join(copy, 'a.txt'), FIXED);

  const cautions: string[] = [];
  const deps = {
    copies,
    ownership: workshop.ownership,
    runs: { placeOf: () => place, admit: () => place },
    environments: { environmentOf: async () => ({}) },
    masker: { text: (text: string) => text },
    sink: { emit: (_type, _origin, { caution }) => void cautions.push(caution) },
  };
  const order = { runId: 'r1', epoch: 1, jobId: JOB.id, label: 'fixes', message: 'Fix', planBranch: null };
  return {
    ...deps,
    project,
    place,
    cautions,
    exit: () => jobHooks(deps).afterExit(JOB, 0, undefined),
    commit: () =>
      resultHandlers(deps)
        .find(({ type }) => type === commitFixes)
        ?.act({ ...order, branch, commit }, 'key'),
  };
}

test.each([
  ['ownership', 'beginWrite'],
  ['copies', 'applyFixes'],
  ['copies', 'remove'],
] as const)('fixes are committed later if the disk is full at %s.%s', async (part, method) => {
  const node = await afterAutofix();
  jest.spyOn(node[part], method).mockImplementationOnce(failWithFullDisk);
  await expect(node.exit()).rejects.toThrow('no space');
  node.project.write({ 'b.txt': 'mine\n' });

  expect(await node.commit()).toMatchObject({ fixed: { outcome: 'committed' } });
  expect(node.project.git('show', '--format=%s', '--name-only')).toBe('Fix\n\na.txt');
  expect(readFileSync(join(node.project.directory, 'a.txt'))).toEqual(FIXED);
  expect([node.cautions, node.copies.has(JOB.id)]).toEqual([[], false]);
});

test("fixes that conflict with a person's edit are left out, with a caution", async () => {
  const { project, exit, commit, cautions } = await afterAutofix();
  project.write({ 'a.txt': 'mine\n' });
  await exit();
  expect([await commit(), cautions]).toEqual([{ fixed: null }, [expect.stringContaining('clash')]]);
});

test("a job's end that is repeated after a crash takes nothing of a person's", async () => {
  const { project, place, exit, ownership } = await afterAutofix();
  await exit();
  project.write({ 'b.txt': 'mine\n' });
  await exit();
  expect(await ownership.personalPaths(place)).toEqual(['b.txt']);
});
