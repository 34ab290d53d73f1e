import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { cpSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, jest, test } from '@jest/globals';
import { readTextIfPresent } from '../../platform/files.js';
import { endProcesses, findProcessesByEnv, identify } from '../../platform/processes.js';
import { type EventData, jobFinished } from '../../protocol/events/index.js';
import { failWithFullDisk, silentLog } from '../../test/support/failures.js';
import { scratchFolders } from '../../test/support/scratch.js';
import { until } from '../../test/support/until.js';
import type { EventSink } from '../link/index.js';
import { JobFiles } from './job-files.js';
import { Jobs } from './jobs.js';

const WITH_CHILD = 'sleep 60 & echo $! > pid; wait';

const newFolder = scratchFolders();
const started: Jobs[] = [];

function startAgent(folder = newFolder()) {
  const events: { type: string; key?: string; data: EventData }[] = [];
  const sink: EventSink = { emit: ({ type }, origin, data) => void events.push({ type, ...origin, data }) };
  const hooks = {
    prepare: async () => ({ PATH: process.env.PATH, GREETING: '안녕' }),
    afterExit: async () => {},
    afterLoss: async () => {},
  };
  const jobs = new Jobs(folder, hooks, sink, silentLog);
  started.push(jobs);

  const endOf = (id: string) =>
    events.find(({ type, data }) => type === jobFinished.type && data.jobId === id);
  const finished = ({ id }: { id: string }) => until('the end of the job', () => endOf(id)?.data);

  function start(command: string, timeoutMs = 60_000, stallMs?: number) {
    const job = {
      id: randomUUID(),
      runId: 'r1',
      project: 'app',
      directory: newFolder('내 app'),
      command,
      timeoutMs,
      stallMs,
    };
    jobs.start(job);
    return job;
  }
  return { folder, jobs, events, start, finished };
}

const childOf = ({ directory }: { directory: string }) =>
  until('the child', () => Number(readTextIfPresent(join(directory, 'pid'))));

/** The folder as a crash would leave it: the first agent goes on here, but cannot change these records. */
function leftByCrash(folder: string) {
  const copy = newFolder();
  for (const name of readdirSync(folder)) {
    if (name.endsWith('.json')) cpSync(join(folder, name), join(copy, name));
    else symlinkSync(join(folder, name), join(copy, name));
  }
  return copy;
}

afterEach(async () => {
  jest.restoreAllMocks();
  await Promise.all(started.splice(0).map((jobs) => jobs.cancel(() => true)));
});

test('a job runs in its directory with no input, and reports its exit status and output', async () => {
  const { start, finished, events } = startAgent();
  const job = start(`cat; pwd; printf '\\033[31m%s\\033[0m\\n' "$GREETING" >&2; exit 3`);

  expect(await finished(job)).toMatchObject({
    outcome: 'exited',
    exitCode: 3,
    output: `${job.directory}\n안녕`,
  });
  expect(events).toMatchObject([
    { type: 'job.started', project: 'app', runId: 'r1', data: { jobId: job.id, command: job.command } },
    { type: 'job.finished', project: 'app', runId: 'r1' },
  ]);
});

test('of long output, the end is reported', async () => {
  const { start, finished } = startAgent();
  const { output } = await finished(start('seq 20000'));
  expect(output).toMatch(/^…[\d\n]{1000,8000}\n20000$/);
});

test('what a job leaves in the background is ended', async () => {
  const { start, finished } = startAgent();
  const job = start('nohup sleep 60 & echo $! > pid');

  expect(await finished(job)).toMatchObject({ outcome: 'exited', exitCode: 0 });
  expect(identify(await childOf(job))).toBeUndefined();
});

test('a process that shows no environment, as a shell of macOS, is ended with its job', async () => {
  const { start, finished, jobs } = startAgent();
  const job = start("(env -i /bin/sh -c 'echo $$ > pid; /bin/sleep 60; :' >/dev/null 2>&1 &); sleep 60");
  const orphan = await childOf(job);

  await jobs.cancel(() => true);
  expect([(await finished(job)).outcome, identify(orphan)]).toEqual(['cancelled', undefined]);
});

test('of 100 MB of output, a bounded part is ever on disk, and in the end only its two ends', async () => {
  const { start, finished, folder } = startAgent();
  const flood = "yes 'Some more output.' | head -c 100000000";
  const job = start(
    `echo first; ${flood}; echo $$ > pid; until [ -e go ]; do sleep 0.02; done; echo; echo last`,
  );
  const files = () => readdirSync(join(folder, job.id)).map((name) => join(folder, job.id, name));
  const megabytes = () => files().reduce((sum, file) => sum + statSync(file).size, 0) / 2 ** 20;

  await childOf(job);
  expect(await until('the size', megabytes)).toBeLessThanOrEqual(32);
  writeFileSync(join(job.directory, 'go'), '');

  expect(await finished(job)).toMatchObject({ exitCode: 0, output: expect.stringMatching(/\nlast$/) });
  expect(megabytes()).toBeLessThan(0.51);
  const kept = readFileSync(join(folder, job.id, 'output.log'), 'utf8');
  expect([kept.slice(0, 6), kept.includes('\n[…]\n'), kept.slice(-5)]).toEqual(['first\n', true, 'last\n']);
});

test('a child that holds the output open neither delays the end nor costs the last lines', async () => {
  const { start, finished } = startAgent();
  const job = start('sleep 60 & echo $! > pid; seq 100000; exit 2');

  const end = await finished(job);
  expect(end).toMatchObject({ outcome: 'exited', exitCode: 2, output: expect.stringMatching(/\n100000$/) });
  expect(identify(await childOf(job))).toBeUndefined();
});

test('a job has stalled only if it neither prints nor works', async () => {
  const { start, finished } = startAgent();
  const commands = ['echo Watching; sleep 60', 'while sleep 0.05; do echo .; done', 'while :; do :; done'];
  const [silent, printing, working] = commands.map((command) => start(command, 3500, 1500));

  expect(await finished(silent)).toMatchObject({
    outcome: 'stalled',
    exitCode: null,
    output: expect.stringMatching(/^Watching/),
  });
  expect(await finished(printing)).toMatchObject({ outcome: 'timed_out' });
  expect(await finished(working)).toMatchObject({ outcome: 'timed_out' });
});

test('a job that runs out of time is ended with its children', async () => {
  const { start, finished } = startAgent();
  const job = start('sleep 60 & sleep 60', 0);

  expect(await finished(job)).toMatchObject({ outcome: 'timed_out', exitCode: null });
  expect(findProcessesByEnv('HAL_JOB', [job.id])).toEqual([]);
});

test('cancel ends the chosen job with its children, and no other', async () => {
  const { start, finished, jobs } = startAgent();
  const [chosen, other] = [start(WITH_CHILD), start(WITH_CHILD)];
  const [chosenChild, otherChild] = await Promise.all([childOf(chosen), childOf(other)]);

  await jobs.cancel(({ id }) => id === chosen.id);

  expect(identify(chosenChild)).toBeUndefined();
  expect(identify(otherChild)).toBeDefined();
  expect(await finished(chosen)).toMatchObject({ outcome: 'cancelled', exitCode: null });
});

test('a job that is started again runs once, also after a restart', async () => {
  const first = startAgent();
  const job = first.start('echo ran >> runs');
  first.jobs.start(job);
  await first.finished(job);
  const second = startAgent(first.folder);
  second.jobs.start(job);

  expect([first.events.length, second.events.length]).toEqual([2, 0]);
  expect(readFileSync(join(job.directory, 'runs'), 'utf8')).toBe('ran\n');
});

test('the next start picks up a job that still runs, or that ended meanwhile', async () => {
  const first = startAgent();
  const job = first.start('echo $$ > pid; until [ -e go ]; do sleep 0.02; done; echo built; exit 4');
  await childOf(job);
  const [prompt, late] = [startAgent(leftByCrash(first.folder)), leftByCrash(first.folder)];

  writeFileSync(join(job.directory, 'go'), '');

  const end = { outcome: 'exited', exitCode: 4, output: 'built' };
  expect(await prompt.finished(job)).toMatchObject(end);
  expect(await startAgent(late).finished(job)).toMatchObject(end);
  // The same keys, so that the log keeps each fact once.
  await first.finished(job);
  expect(prompt.events).toEqual(first.events);
  expect(new Set(first.events.map(({ key }) => key)).size).toBe(2);
});

test('a command begins only when its process is on record, however slow the agent is', async () => {
  const { start, finished, folder } = startAgent();
  const job = start(`grep -c '"pid"' '${folder}'/*.json`);
  // Holds this process up between the spawn, which follows the hook, and the record.
  await Promise.resolve();
  spawnSync('sleep', ['0.2']);

  expect(await finished(job)).toMatchObject({ exitCode: 0, output: '1' });
});

test('a job whose processes are gone with no exit status is lost', async () => {
  const first = startAgent();
  const job = first.start('echo begun; echo $$ > pid; exec sleep 60');
  await childOf(job);
  const folder = leftByCrash(first.folder);

  await endProcesses(findProcessesByEnv('HAL_JOB', [job.id]));

  const end = await startAgent(folder).finished(job);
  expect(end).toMatchObject({ outcome: 'lost', exitCode: null, output: expect.stringContaining('begun') });
});

test('a command that cleans up with `kill 0` keeps its exit status', async () => {
  const { start, finished } = startAgent();
  expect(await finished(start("trap '' TERM; kill 0"))).toMatchObject({ outcome: 'exited', exitCode: 0 });
});

test('a job keeps its exit status when not a byte can be written', async () => {
  const { start, finished } = startAgent();
  const job = start('prlimit --pid=$PPID --fsize=0; exit 5');
  expect(await finished(job)).toMatchObject({ outcome: 'exited', exitCode: 5 });
});

test('a job whose record is damaged is ended and reported as lost, once', async () => {
  const first = startAgent();
  const job = first.start(`echo begun; ${WITH_CHILD}`);
  const child = await childOf(job);
  const folder = leftByCrash(first.folder);
  for (const name of readdirSync(folder)) if (name.endsWith('.json')) writeFileSync(join(folder, name), '');

  const { jobs, events } = startAgent(folder);
  await jobs.endLost();
  await jobs.endLost();

  expect(events).toMatchObject([
    { key: `job/${job.id}/finished`, data: { outcome: 'lost', output: expect.stringMatching(/^begun/) } },
  ]);
  expect(identify(child)).toBeUndefined();
  expect(readdirSync(folder)).toEqual(Array(2).fill(expect.stringMatching(/\.damaged$/)));
});

test('a lost job is reported even if its folder cannot be set aside', async () => {
  const { jobs, events } = startAgent();
  jest.spyOn(JobFiles.prototype, 'setAside').mockImplementation(failWithFullDisk);
  await jobs.endLost([randomUUID()]);
  expect(events).toMatchObject([{ data: { outcome: 'lost' } }]);
});

test('a month later, a finished job is pruned with its output, and a running one is not', async () => {
  const { start, finished, jobs, folder } = startAgent();
  const [old, running] = [start('true'), start(WITH_CHILD)];
  await Promise.all([finished(old), childOf(running)]);
  jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 31 * 86_400_000);
  jobs.prune(() => true);
  expect(jobs.has(old.id)).toBe(true);
  jobs.prune(() => false);

  expect([old, running].map(({ id }) => [jobs.has(id), existsSync(join(folder, id))])).toEqual([
    [false, false],
    [true, true],
  ]);
});
