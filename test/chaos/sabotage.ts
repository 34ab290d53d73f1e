import Database from 'better-sqlite3';
import { type Fleet } from './fleet.js';
import { PLAN, ROOT } from './workload.js';

/** Straight to the model, as Hal's opencode makes no call for a session that has ended. So it reaches no ledger either. */
async function repeatFirstPrompt({ stack: { machine } }: Fleet) {
  const [first] = machine.calls(ROOT);
  const prompt = { role: 'user', content: first?.lastUserText };
  const response = await fetch(`${machine.env.SCRIPTED_MODEL_URL}/chat/completions`, {
    method: 'POST',
    headers: { 'x-session-id': first?.sessionId ?? '' },
    body: JSON.stringify({
      model: first?.model,
      messages: [{ role: 'system', content: first?.systemText }, prompt, prompt],
      tools: [{ function: { name: 'bash' } }],
    }),
  });
  await response.text();
}

/** Each step also leaves a process loose, which no session's end will stop. */
async function writeSideBySide({ stack: { machine } }: Fleet) {
  const executable = machine.path('step.sh');
  await Promise.all(
    ['left', 'right'].map((step) => machine.launch({ executable }, ['extra', step]).finished()),
  );
}

function doubleAnEvent({ stack: { machine } }: Fleet) {
  const database = new Database(machine.path('hal/supervisor/hal.db'));
  database.exec(
    `INSERT INTO events (at, type, run_id, data) SELECT at, type, run_id, data FROM events WHERE type = 'run.done' LIMIT 1`,
  );
  database.close();
}

async function leaveARunHeld({ stack: { api } }: Fleet) {
  await api.call('POST', '/fleet/halt', {});
  await api.start(PLAN.project);
}

/** Breaks every guarantee in a fleet that has finished, to show that each check can fail. */
export async function breakEveryGuarantee(fleet: Fleet) {
  await repeatFirstPrompt(fleet);
  await writeSideBySide(fleet);
  await leaveARunHeld(fleet);
  doubleAnEvent(fleet);
}
