import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { awaitFile, byPrompt, bySession, COMMIT, REPORT_DONE, shell } from '../support/model.js';
import { GITHUB_TOKEN, OTHER_GITHUB_TOKEN } from '../support/secrets.js';
import { Stack } from '../support/stack.js';
import { byRole, roleIn, verdict } from '../support/team.js';
import { gate } from '../support/until.js';

const NO_RETRY = { auto_intervention: { check_retries: 0 } };
const PROJECTS = {
  crashing: { review: ['validator', 'governance'] },
  overtaken: { review: ['validator'], ...NO_RETRY },
  waived: { verify: 'false', review: ['validator'], ...NO_RETRY },
  miscast: { review: ['builder'] },
  lined: { gates: [{ command: 'test -e first.txt' }, { milestone: 'lib' }] },
  lib: {},
};

let stack: Stack;

beforeAll(async () => {
  stack = await Stack.start({ projects: PROJECTS });
});
afterAll(() => stack.destroy());

const below = async (id: string) => (await stack.api.status(id)).runs.filter((run) => run.parentId !== null);
const decide = (how: string, ids: string[]) => stack.api.call('POST', `/approvals/${ids[0]}/${how}`);
const PASS = byPrompt([verdict('pass', 'Fine.')]);

test('each reviewer is started once, though the supervisor is killed while they work', async () => {
  const { api, machine } = stack;
  const { opened, open } = gate();
  const slow = (call) => opened.then(() => PASS(call));
  machine.teach(
    'crashing',
    byRole({ none: byPrompt([shell('touch work.txt'), REPORT_DONE]), validator: slow, governance: slow }),
  );
  const { id } = await api.start('crashing');
  await api.until('both reviewers', () => new Set(machine.calls('crashing').map(roleIn)).size === 3);
  expect(await api.run(id)).toMatchObject({ state: 'verifying', reason: 'delegating' });

  await stack.supervisor.stop('SIGKILL');
  open();
  await stack.startSupervisor();
  expect(await api.reaches(id, 'done')).toMatchObject({ verified: true });
  expect(await below(id)).toMatchObject([{ state: 'done' }, { state: 'done' }]);
});

test('a message ends the reviewers and withdraws the approval, and a rollback that cannot be done asks again', async () => {
  const { api, machine } = stack;
  const repository = machine.repository('overtaken');
  machine.teach(
    'overtaken',
    byRole({
      none: byPrompt([shell('touch its.txt'), REPORT_DONE], [REPORT_DONE]),
      validator: bySession(() => ({ hang: true }), byPrompt([verdict('reject', 'No.')])),
    }),
  );
  const { id } = await api.start('overtaken');
  await api.until('the reviewer', () =>
    machine.calls('overtaken').some((call) => roleIn(call) === 'validator'),
  );
  await api.steer('inject', id, { message: 'Go on.' });
  const first = await api.reaches(id, 'waiting', 'approval');
  expect(await below(id)).toMatchObject([{ state: 'killed' }, { state: 'done' }]);

  await api.steer('resume', id);
  expect((await decide('approve', first.approvalIds)).body.error.message).toContain('its run has gone on');
  const second = await api.reaches(id, 'waiting', 'approval');
  repository.write({ '.git/MERGE_HEAD': repository.git('rev-parse', 'HEAD') });
  await decide('deny', second.approvalIds);
  const third = await api.reaches(id, 'waiting', 'approval');
  expect([third.detail, repository.has('its.txt')]).toEqual([
    expect.stringContaining('could not be rolled back'),
    true,
  ]);

  rmSync(join(repository.directory, '.git/MERGE_HEAD'));
  await stack.agent.stop();
  await decide('deny', third.approvalIds);
  await stack.startAgent();
  await api.reaches(id, 'killed', 'rolled_back');
  expect(repository.has('its.txt')).toBe(false);
});

test('approving waives the verify command, but not the secrets scan, which reads UTF-16 too', async () => {
  const { api, machine } = stack;
  // Each secret is reported once, so the second file needs another.
  const write = `echo ${GITHUB_TOKEN} > key.txt; echo ${OTHER_GITHUB_TOKEN} | iconv -t UTF-16 > wide.txt`;
  machine.teach('waived', byPrompt([shell(write), REPORT_DONE]));
  const { id } = await api.start('waived');
  await decide('approve', (await api.reaches(id, 'waiting', 'approval')).approvalIds);
  const { detail } = await api.reaches(id, 'waiting', 'check_failed');
  for (const file of ['key.txt', 'wide.txt']) expect(detail).toContain(`${file}:1, commit`);
});

test('a reviewer that could write is not started, which is said when the run begins', async () => {
  const { api, machine } = stack;
  machine.teach('miscast', byPrompt([REPORT_DONE]));
  const { id, notice, detail } = await api.reaches((await api.start('miscast')).id, 'waiting', 'approval');
  for (const text of [notice, detail]) expect(text).toContain('The role builder can change files');
  expect(await below(id)).toEqual([]);
});

test('gates wait for the run before, and follow a milestone and a reload', async () => {
  const { api, machine } = stack;
  machine.teach('lib', byPrompt([REPORT_DONE]));
  machine.teach(
    'lined',
    bySession(
      byPrompt([shell(`${awaitFile(machine.path('go'))}; touch first.txt; ${COMMIT}`), REPORT_DONE]),
      byPrompt([REPORT_DONE]),
    ),
  );
  const reload = (gates: object[]) => {
    stack.supervisorConfig({ projects: { ...PROJECTS, lined: { gates } } });
    return api.call('POST', '/config/reload');
  };
  const first = await api.reaches((await api.start('lined')).id, 'queued', 'gate');
  await reload([]);
  await api.logged(first.id, 'session.busy');

  await reload(PROJECTS.lined.gates);
  const { id, reason } = await api.start('lined', { queue: true });
  expect(reason).toBe('project_busy');
  machine.write('go', '');
  expect((await api.reaches(id, 'queued', 'gate')).gates).toMatchObject([
    { effect: 'passed' },
    { effect: 'held' },
  ]);

  await api.start('lib');
  await api.reaches(id, 'done');
});
