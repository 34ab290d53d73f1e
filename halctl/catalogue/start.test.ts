import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { answer, FakeSupervisor, hangUp, refuse, stream } from '../testing/fake-supervisor.js';
import { invoke } from '../testing/invoke.js';
import { anEvent, aRun } from '../testing/records.js';

const WAIT = ['start', 'app', 'Fix it', '--wait'];

let supervisor: FakeSupervisor;

beforeEach(async () => {
  supervisor = await new FakeSupervisor().listen();
  supervisor.on('POST /runs', answer(aRun(), 202));
  supervisor.on('GET /events', answer({ items: [], next: null }));
});
afterEach(() => supervisor.close());

test('shows the notice once, then progress without usage, then the outcome', async () => {
  const notice = 'Your changes are kept in refs/hal/r1.';
  const events = [anEvent(1, 'session.busy'), anEvent(2, 'session.usage'), anEvent(3, 'run.done')];
  supervisor.on('GET /events/stream', stream(events));
  supervisor.on('GET /runs/r1', answer(aRun({ notice })), answer(aRun({ notice, state: 'done' })));

  const { status, stdout } = await invoke(supervisor.url, WAIT);

  expect(status).toBe(0);
  expect(stdout).toMatch(/refs\/hal\/r1.*session\.busy.*run\.done.*State +done/s);
  expect(stdout.split(notice)).toHaveLength(2);
  expect(stdout).not.toContain('session.usage');
  expect(supervisor.lines()).toContain('GET /events/stream?run=r1&after=0');
});

test('shows the events of a run that ended ahead of its stream', async () => {
  supervisor.on('GET /events/stream', stream([]));
  supervisor.on('GET /runs/r1', answer(aRun({ state: 'failed' })));
  supervisor.on('GET /events', answer({ items: [anEvent(1, 'run.failed')], next: null }));

  const outcome = await invoke(supervisor.url, WAIT);

  expect(outcome).toMatchObject({ status: 1, stdout: expect.stringContaining('run.failed') });
});

test('waits through an approval but no other reason, and --json prints only the last run', async () => {
  const blocked = aRun({ state: 'waiting', reason: 'blocked' });
  supervisor.on('GET /events/stream', stream([anEvent(1, 'run.waiting')]));
  supervisor.on('GET /runs/r1', answer(aRun({ state: 'waiting', reason: 'approval' })), answer(blocked));

  const outcome = await invoke(supervisor.url, [...WAIT, '--json']);

  expect(outcome).toEqual({ status: 1, stdout: `${JSON.stringify(blocked)}\n`, stderr: '' });
});

test('goes on from its last event after a restart, and reads the run again', async () => {
  supervisor.on(
    'GET /events/stream',
    stream([anEvent(7, 'session.busy')], 'ended'),
    hangUp,
    hangUp,
    stream([]),
  );
  supervisor.on('GET /runs/r1', answer(aRun()), answer(aRun({ state: 'done' })));

  const outcome = await invoke(supervisor.url, WAIT);

  const reconnection = supervisor.received.findLast(({ line }) => line.includes('/stream'));
  expect(outcome).toMatchObject({ status: 0, stderr: expect.stringContaining('Trying again') });
  expect(reconnection?.headers['last-event-id']).toBe('7');
});

test('gives up on a supervisor that stays away', async () => {
  supervisor.on('GET /events/stream', hangUp);
  expect((await invoke(supervisor.url, WAIT, { timeouts: { maxOutageMs: 20 } })).status).toBe(3);
});

test('does not retry a token that is refused', async () => {
  supervisor.on('GET /events/stream', refuse(401, 'unauthorized'));
  expect((await invoke(supervisor.url, WAIT)).status).toBe(1);
});

test('does not claim success when its reader leaves early', async () => {
  supervisor.on('GET /events/stream', stream([anEvent(1, 'session.busy')]));
  supervisor.on('GET /runs/r1', answer(aRun()));
  expect(await invoke(supervisor.url, WAIT, { head: 2 })).toMatchObject({ status: 1, stderr: '' });
});

test('shows where the run works as soon as that is known, and its cautions at the end', async () => {
  const place = { base: 'origin/main', branch: 'fix-login', worktree: '/trees/r1' };
  const done = aRun({ ...place, state: 'done', cautions: ['A test was deleted.'] });
  supervisor.on('POST /runs', answer(aRun({ base: place.base, branch: place.branch }), 202));
  supervisor.on('GET /events/stream', stream([anEvent(1, 'run.done')]));
  supervisor.on('GET /runs/r1', answer(aRun(place)), answer(done));

  const [progress, card] = (await invoke(supervisor.url, WAIT)).stdout.split('Run r1 on app');

  expect(progress).toMatch(
    /\nBase +origin\/main\nBranch +fix-login\nWorktree +\/trees\/r1\n.*run\.done.*\n\n$/,
  );
  expect(card).toContain('A test was deleted.');
});
