// The work that a release is recorded at: some that ends, and a live run in each place where one can stand.
import type { Run } from '../../../protocol/records.js';
import {
  awaitFile,
  byPrompt,
  bySession,
  COMMIT,
  COMPACT,
  isHandoverPrompt,
  REPORT_DONE,
  setStatus,
  shell,
} from '../../support/model.js';
import { QUICK, type Stack } from '../../support/stack.js';
import { byRole, delegate, leading, TELL_DONE, verdict } from '../../support/team.js';
import { MACHINE_ROOT } from '../release.js';

const HANG = () => ({ hang: true });
const SPOOLED_TITLE = 'while the supervisor was down';

export const OPTIONS = {
  projects: {
    lib: { verify: 'test -e lib.txt', review: ['validator'] },
    app: { goal: 'Use the library.', model: 'scripted/tiny' },
    led: {},
    equipped: {},
    unequipped: {},
    blocked: {},
    paused: {},
    asking: { permissions: [{ tool: 'bash', pattern: 'touch *', action: 'ask' }] },
    verifying: { verify: awaitFile(`${MACHINE_ROOT}/go`) },
    'handing-over': {},
    planned: {},
    spooling: {},
  },
  config: {
    dependencies: { app: { depends_on: ['lib'] } },
    // The folders are opened years later.
    retention_days: 36_500,
    timezone: 'UTC',
    auto_intervention: { ...QUICK, handover: { timeout_sec: 600 } },
  },
};

export function writeManifest({ machine }: Stack) {
  const needing = (tool: string) => ({
    tools: [tool],
    env_vars: { PATH: machine.path('tools') },
    install: { [tool]: `install -D ${machine.path('tool')} ${machine.path('tools', tool)}` },
  });
  machine.write('tool', '#!/bin/sh\necho 1.0.0\n', 0o755);
  machine.writeJson('env-manifest.json', {
    projects: { equipped: needing('widget'), unequipped: needing('gadget') },
  });
}

/** A resume, a failed check, a review, a dependent project with a handover, a delegation and an install. */
export async function finishSomeWork({ api, machine }: Stack) {
  const builder = byPrompt([], [REPORT_DONE], [shell(`touch lib.txt; ${COMMIT}`)]);
  machine.teach('lib', byRole({ none: builder, validator: byPrompt([verdict('pass', 'Fine.')]) }));
  const compacting = (call) => (isHandoverPrompt(call) ? { text: 'Noted.' } : COMPACT);
  machine.teach('app', bySession(compacting, byPrompt([REPORT_DONE])));
  const coordinator = leading(delegate('researcher', 'Read it.'));
  machine.teach('led', byRole({ coordinator, researcher: () => ({ text: 'It is short.' }) }));
  machine.teach('equipped', byPrompt([REPORT_DONE]));

  await api.reaches((await api.start('lib')).id, 'done');
  const app = await api.until('the dependent run', async () => (await api.status('app')).runs[0]);
  await api.reaches(app.id, 'done');
  await api.reaches((await api.start('led', { role: 'coordinator' })).id, 'done');
  await api.call('POST', `/approvals/${(await api.asked('widget')).id}/approve`);
  await api.reaches((await api.start('equipped')).id, 'done');
  await api.call('POST', '/memory', { project: 'lib', text: 'The library has no dependencies.' });
}

export async function beginLiveWork(stack: Stack) {
  const { api, machine } = stack;
  async function begin(project: string, behaviour): Promise<Run> {
    machine.teach(project, behaviour);
    const run = await api.start(project);
    await api.until(`a call for ${project}`, () => machine.calls(project).length > 0);
    return run;
  }

  await api.reaches((await api.start('unequipped')).id, 'queued', 'environment');
  await api.reaches((await begin('blocked', byPrompt([shell(setStatus('blocked: no key'))]))).id, 'waiting');
  await api.steer('pause', (await begin('paused', HANG)).id);
  await api.reaches((await begin('asking', byPrompt([shell('touch asked.txt')]))).id, 'waiting', 'approval');
  await api.logged((await begin('verifying', byPrompt([REPORT_DONE]))).id, 'job.started');
  await api.steer('restart', (await begin('handing-over', HANG)).id);
  await api.until('the handover', () => machine.calls('handing-over').some(isHandoverPrompt));
  await beginPlan(stack);

  const spooled = shell(`: ${SPOOLED_TITLE}; ${awaitFile(machine.path('down'))}; ${setStatus('done')}`);
  const { id, project } = await begin('spooling', byPrompt([spooled]));
  return { runId: id, project, title: SPOOLED_TITLE };
}

/** One task is merged, one is at work, and one has not begun. */
async function beginPlan({ api, machine }: Stack) {
  machine.teach('planned', bySession(byPrompt([shell(`touch first.txt; ${COMMIT}`), TELL_DONE]), HANG));
  const tasks = [
    { id: 'first', prompt: 'Begin.' },
    { id: 'second', prompt: 'Go on.', dependencies: ['first'] },
    { id: 'third', prompt: 'End.', dependencies: ['second'] },
  ];
  await api.call('POST', '/plans', { project: 'planned', tasks });
  await api.until(
    'the second task',
    () => new Set(machine.calls('planned').map((call) => call.sessionId)).size === 2,
  );
}
