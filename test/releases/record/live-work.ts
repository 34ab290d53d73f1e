// A live run in each place where one can stand.
import type { Run } from '../../../protocol/records/index.js';
import {
  awaitFile,
  byPrompt,
  bySession,
  COMMIT,
  HANG,
  isHandoverPrompt,
  REPORT_DONE,
  setStatus,
  shell,
} from '../../support/model.js';
import type { Stack } from '../../support/stack.js';
import { byRole, delegate, leading, roleIn, TELL_DONE } from '../../support/team.js';

const SPOOLED_TITLE = 'while the supervisor was down';
/** 30 cents. */
const DEAR = { ...shell('true'), usage: { input: 100_000 } };

export async function beginLiveWork(stack: Stack) {
  const { api, machine } = stack;
  async function begin(project: string, behaviour, settings = {}): Promise<Run> {
    machine.teach(project, behaviour);
    const run = await api.start(project, settings);
    await api.until(
      `a call for ${project}`,
      async () => machine.calls(project).length > 0 && (await api.run(run.id)).sessionId,
    );
    return run;
  }
  const calledBy = (project: string, role: string) =>
    api.until(`a call of the ${role}`, () => machine.calls(project).some((call) => roleIn(call) === role));

  await api.reaches((await api.start('unequipped')).id, 'queued', 'environment');
  await api.reaches((await begin('blocked', byPrompt([shell(setStatus('blocked: no key'))]))).id, 'waiting');
  await api.steer('pause', (await begin('paused', HANG)).id);
  await api.reaches((await begin('asking', byPrompt([shell('touch asked.txt')]))).id, 'waiting', 'approval');
  await api.logged((await begin('verifying', byPrompt([REPORT_DONE]))).id, 'job.started');
  await api.steer('restart', (await begin('handing-over', HANG)).id);
  await api.until('the handover', () => machine.calls('handing-over').some(isHandoverPrompt));
  await beginPlan(stack);

  await api.reaches((await api.start('gated')).id, 'queued', 'gate');
  await api.reaches(
    (await begin('spent', byPrompt([DEAR, DEAR]), { budgetUsd: 0.5 })).id,
    'waiting',
    'budget',
  );
  await begin(
    'reviewed',
    byRole({ none: byPrompt([shell(`touch new.txt; ${COMMIT}`), TELL_DONE]), validator: HANG }),
  );
  await calledBy('reviewed', 'validator');
  const team = byRole({ coordinator: leading(delegate('researcher', 'Read it.')), researcher: HANG });
  await api.reaches((await begin('leading', team, { role: 'coordinator' })).id, 'working', 'delegating');
  await calledBy('leading', 'researcher');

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
