import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { codeOf } from '../../protocol/errors.js';
import { thrownBy } from '../../test/support/failures.js';
import { scratchFolders } from '../../test/support/scratch.js';
import { gate } from '../../test/support/until.js';
import { OpenRuns } from './open-runs.js';

const newFolder = scratchFolders();
const refusal = (work: () => unknown) => codeOf(thrownBy(work));
const r1 = (epoch: number) => ({ runId: 'r1', epoch });
const r2 = { runId: 'r2', epoch: 1 };

function withOpenRun() {
  const [folder, directory] = [newFolder(), newFolder()];
  const place = {
    project: 'app',
    directory,
    contextFolder: 'notes',
    lockFolder: join(directory, 'lock'),
    placement: 1,
    isWorktree: false,
    isGuest: false,
    readOnly: false,
    verify: null,
  };
  const runs = new OpenRuns(folder);
  runs.begin(r1(1), place);

  function restart() {
    // This process lives on, so its lock has to be taken away.
    rmSync(place.lockFolder, { recursive: true });
    return new OpenRuns(folder);
  }
  return { runs, place, restart };
}

test('a run is admitted to its place, and an unknown one is not', () => {
  const { runs, place } = withOpenRun();
  runs.begin(r1(1), place);

  expect(runs.admit(r1(1))).toEqual(place);
  expect(() => runs.admit(r2)).toThrow('no record of run r2');
});

test('a newer epoch supersedes older ones, also after a restart', () => {
  const { runs, place, restart } = withOpenRun();
  runs.admit(r1(3));
  expect(refusal(() => runs.admit(r1(2)))).toBe('superseded');

  const restarted = restart();
  expect(refusal(() => restarted.begin(r1(1), place))).toBe('superseded');
  expect(restarted.admit(r1(3))).toEqual(place);
});

test('a run that has ended stays ended, also after a restart', async () => {
  const { runs, restart } = withOpenRun();
  expect(runs.hasEnded('r1')).toBe(false);
  await runs.end('r1', async () => {});

  for (const node of [runs, restart()]) {
    expect(node.hasEnded('r1')).toBe(true);
    expect(refusal(() => node.admit(r1(99)))).toBe('superseded');
  }
});

test('an end that overtakes the beginning wins', async () => {
  const { runs, place } = withOpenRun();
  await runs.end('r2', async () => {});
  expect(refusal(() => runs.begin(r2, place))).toBe('superseded');
});

test('an ending run is refused at once, and keeps its directory until it is cleaned up', async () => {
  const { runs, place } = withOpenRun();
  const otherAgent = new OpenRuns(newFolder());
  const { open, opened } = gate();

  const ending = runs.end('r1', () => opened);
  expect(refusal(() => runs.admit(r1(1)))).toBe('superseded');
  expect(refusal(() => otherAgent.begin(r2, place))).toBe('directory_locked');

  open();
  await ending;
  expect(otherAgent.admit(r2)).toEqual(place);
});

test('after a failed clean-up, the run holds its directory until it is ended again', async () => {
  const { runs, place } = withOpenRun();
  await expect(runs.end('r1', () => Promise.reject(new Error('stuck')))).rejects.toThrow('stuck');
  expect(runs.predecessorsOf('r2', place)).toEqual(['r1']);

  await runs.end('r1', async () => {});
  expect(runs.predecessorsOf('r2', place)).toEqual([]);
});

test('a restart locks the directories of open runs again', () => {
  const { place, restart } = withOpenRun();
  restart();
  expect(refusal(() => new OpenRuns(newFolder()).begin(r2, place))).toBe('directory_locked');
});

test('a directory with a live run under another project name is refused', () => {
  const { runs, place } = withOpenRun();
  expect(refusal(() => runs.predecessorsOf('r2', { ...place, project: 'renamed' }))).toBe('directory_locked');
});
