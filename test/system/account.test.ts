import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { byPrompt, COMMIT, REPORT_DONE, setStatus, shell } from '../support/model.js';
import { Stack } from '../support/stack.js';

/** Of no known shape: only the agent's environment says that it is a secret. */
const SECRET = ['correct', 'horse', 'battery'].join('-');

let stack: Stack;

beforeAll(async () => {
  stack = await Stack.prepare({ projects: { app: {}, leaky: {} } });
  stack.machine.env.ACME_API_KEY = SECRET;
  await stack.startAll();
});
afterAll(() => stack.destroy());

const get = async (path: string) => (await stack.api.call('GET', path)).body;
const printed = async (...args: string[]) => (await stack.halctl(...args).finished()).stdout;

// The tests follow one night, in order.

test("a done run's diff applies, and its transcript can still be read", async () => {
  const { machine, api } = stack;
  const repository = machine.repository('app');
  machine.teach(
    'app',
    byPrompt(
      [shell(String.raw`printf '\t41\r\n' > answer.txt`)],
      [REPORT_DONE],
      [shell(`echo 42 >> answer.txt && ${COMMIT}`), REPORT_DONE, { text: 'The answer is 42.' }],
    ),
  );

  const { id } = await api.start('app', { verify: 'grep -q 42 answer.txt && touch built' });
  const { sessionId } = await api.reaches(id, 'done');
  expect((await api.logged(id, 'run.measured')).data).toMatchObject({
    files: 1,
    insertions: 2,
    deletions: 0,
  });

  const copy = machine.repository('copy');
  copy.write({ patch: await printed('diff', 'app') });
  copy.git('apply', '--whitespace=nowarn', 'patch');
  expect(copy.read('answer.txt')).toBe(repository.read('answer.txt'));
  expect(copy.has('built')).toBe(false);
  expect(await printed('transcript', sessionId ?? '', '--tail', '1')).toMatch(
    /The newest 1 of \d+ entries[^]*assistant\n {2}The answer is 42\.\n$/,
  );
});

test('a secret reaches neither the transcript, the diff nor the event log', async () => {
  const { machine, api } = stack;
  const leak = `echo "$ACME_API_KEY" | tee leak.txt; echo ${SECRET}; ${setStatus(`blocked: ${SECRET} expired`)}`;
  machine.teach('leaky', byPrompt([shell(leak), { text: `I used ${SECRET}.` }]));

  await api.reaches((await api.start('leaky')).id, 'waiting', 'blocked');

  expect(machine.repository('leaky').read('leak.txt')).toContain(SECRET);
  for (const path of ['/sessions/leaky/transcript', '/sessions/leaky/diff', '/events?limit=1000']) {
    const answer = JSON.stringify(await get(path));
    expect(answer).toContain('[masked]');
    expect(answer).not.toContain(SECRET);
  }
});

test('the summary puts what needs a person first', async () => {
  const { runs, costUsd } = await get('/summary');

  expect(runs).toMatchObject([
    { project: 'leaky', needsPerson: true, diff: { files: 1 }, nextStep: expect.stringContaining('expired') },
    {
      project: 'app',
      diff: { insertions: 2 },
      interventions: [
        { kind: 'resume', cause: 'idle', count: 1 },
        { kind: 'failed_check', cause: 'verify', count: 1 },
      ],
    },
  ]);
  expect(costUsd).toBeCloseTo(runs[0].costUsd + runs[1].costUsd);
  expect((await get('/summary?since=0s')).runs).toMatchObject([{ project: 'leaky' }]);
  expect((await get('/summary?since=lately')).error.code).toBe('bad_request');
});

test("a killed run's diff is how it left the files", async () => {
  const { id } = await stack.api.steer('kill', 'leaky');
  await stack.api.logged(id, 'run.measured');
  stack.machine.repository('leaky').write({ 'later.txt': 'By a person.\n' });

  expect(await get(`/sessions/${id}/diff`)).toMatchObject({ size: { files: 1 }, masked: true });
});

test('with the node and Temporal away the summary answers, and a diff is refused', async () => {
  const { api } = stack;
  await stack.agent.stop();
  await api.until('the node to be offline', async () => (await api.nodes())[0]?.status === 'offline');
  await api.start('app');

  const temporal = await stack.pidOf('temporal');
  process.kill(temporal, 'SIGSTOP');
  const summary = await printed('summary').finally(() => process.kill(temporal, 'SIGCONT'));

  expect(summary).toMatch(/^3 runs since[^]*queued \(no_node\) +- +- [^]*1 file, \+2 -0 .*1 resume \(idle\)/);
  expect((await get('/sessions/leaky/diff')).error.code).toBe('node_offline');
  expect((await get('/sessions/app/transcript')).error.code).toBe('no_session');
});
