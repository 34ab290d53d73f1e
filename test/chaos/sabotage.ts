import { readFileSync } from 'node:fs';
import { createOpencodeClient } from '@opencode-ai/sdk/v2/client';
import Database from 'better-sqlite3';
import { readRuns } from './evidence.js';
import { type Fleet, NODES } from './fleet.js';
import { PLAN, ROOT } from './workload.js';

/** Behind Hal's back, so the calls that follow reach no ledger either. */
async function repeatFirstPrompt(fleet: Fleet) {
  const { api, machine } = fleet.stack;
  const run = (await readRuns(api)).find(({ project }) => project === ROOT);
  const node = NODES.find((name) => name === run?.node) ?? NODES[0];
  const record = readFileSync(machine.path(node, 'data/harnesses/opencode/process.json'), 'utf8');
  const { url, password } = JSON.parse(record).details;
  const headers = { authorization: `Basic ${btoa(`opencode:${password}`)}` };

  const [first] = machine.calls(ROOT);
  await createOpencodeClient({ baseUrl: url, headers }).session.prompt({
    sessionID: first?.sessionId ?? '',
    directory: fleet.member(node).node.clone(ROOT).directory,
    parts: [{ type: 'text', text: first?.lastUserText ?? '' }],
  });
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
