import { dirname } from 'node:path';
import { errors } from '../../../demo/model/index.js';
import {
  byCall,
  byPrompt,
  bySession,
  COMMIT,
  COMPACT,
  HANG,
  isHandoverPrompt,
  REPORT_DONE,
  shell,
} from '../../support/model.js';
import type { Stack } from '../../support/stack.js';
import { byRole, delegate, leading, TELL_DONE, verdict } from '../../support/team.js';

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

/** An unknown model, a rate limit, a kill in a handover, and then a plan. */
export async function meetTrouble({ api, machine }: Stack) {
  await api.reaches((await api.start('troubled', { model: 'scripted/none' })).id, 'failed');

  const limit = { ...errors.rateLimit, headers: { 'retry-after': '0.05' } };
  machine.teach('troubled', byCall(...Array(6).fill(limit), REPORT_DONE));
  await api.reaches((await api.start('troubled')).id, 'done');

  machine.teach('troubled', HANG);
  const { id } = await api.start('troubled');
  await api.until('its session', async () => (await api.run(id)).sessionId);
  await api.steer('restart', id);
  await api.until('the handover', () => machine.calls('troubled').some(isHandoverPrompt));
  await api.steer('kill', id);

  machine.teach('troubled', byPrompt([shell(`touch only.txt; ${COMMIT}`), TELL_DONE]));
  await api.call('POST', '/plans', { project: 'troubled', tasks: [{ id: 'only', prompt: 'Do it.' }] });
  await api.until('the plan', async () => (await api.events({ type: 'plan.finished' }))[0]);
}

export async function installPack({ api, machine }: Stack) {
  const source = dirname(machine.write('pack/proofreader.md', '---\nedit: false\n---\nRead.'));
  const { pin } = (await api.call('POST', '/roles', { source })).body;
  await api.call('POST', '/roles', { source, confirm: pin });
}
