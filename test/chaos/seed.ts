import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../support/until.js';
import { CHECKS } from './checks.js';
import { gatherEvidence, readPlan, readRuns } from './evidence.js';
import type { Fault } from './faults.js';
import type { Fleet } from './fleet.js';
import { WORKS } from './workload.js';

const SETTLING_ROUNDS = 10;

/** Waits for as long as the model keeps being called. It gives false if the fleet has come to a stop. */
async function whileAtWork({ stack }: Fleet, condition: () => boolean | Promise<boolean>) {
  const { modelLog } = stack.machine;
  for (;;) {
    const calls = modelLog.length;
    const outcome = await until('the fleet', async () =>
      (await condition()) ? 'met' : modelLog.length > calls && 'called',
    ).catch(() => 'stopped');
    if (outcome !== 'called') return outcome === 'met';
  }
}

/** Faults overlap, but two on one target take turns. One whose turn comes after the work is left out. */
async function inflictAll(fleet: Fleet, faults: Fault[], say: (line: string) => void) {
  const { workload } = fleet;
  const underWay = new Map<string, Promise<void>>();
  const failures: unknown[] = [];

  async function inflictAfter(earlier: Promise<void> | undefined, fault: Fault) {
    await earlier;
    if (workload.isFinished()) return;
    say(
      `At ${Math.round(workload.progress() * 100)}%: ${fault.action} ${fault.target} for ${fault.lastsMs} ms`,
    );
    await fault.inflict(fleet).catch((error) => failures.push(error));
  }

  for (const fault of faults) {
    if (!(await whileAtWork(fleet, () => workload.progress() * 100 >= fault.percent))) break;
    underWay.set(fault.target, inflictAfter(underWay.get(fault.target), fault));
  }
  await Promise.all(underWay.values());
  if (failures.length > 0) throw failures[0];
}

async function hasEnded({ stack: { api } }: Fleet) {
  const runs = await readRuns(api);
  if (runs.some(({ state }) => state === 'waiting' || state === 'failed')) return true;
  const tops = runs.filter(({ parentId }) => parentId === null);
  const allDone = tops.length >= WORKS.length && runs.every(({ endedAt }) => endedAt !== null);
  return allDone && (await readPlan(api))?.state !== 'running';
}

export async function workThrough(fleet: Fleet, faults: Fault[], say: (line: string) => void) {
  await fleet.start();
  await inflictAll(fleet, faults, say);
  await whileAtWork(fleet, () => hasEnded(fleet));
}

/** The last sessions are stopped, and the last milestone is pushed, just after their runs are done. */
export async function judge(fleet: Fleet, rounds = SETTLING_ROUNDS) {
  for (let round = 1; ; round++) {
    const evidence = await gatherEvidence(fleet);
    const verdicts = Object.entries(CHECKS).map(([name, check]) => ({ name, breaches: check(evidence) }));
    const hasPassed = verdicts.every(({ breaches }) => breaches.length === 0);
    if (hasPassed || round === rounds) return { evidence, verdicts, hasPassed };
    await sleep(1000);
  }
}
