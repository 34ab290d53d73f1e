import type { Need } from '../../../protocol/environment/report.js';
import type { NeedRow } from './need-table.js';

export interface Found {
  project: string;
  /** Null if the spec has changed since the environment was last probed. */
  needs: Need[] | null;
  /** Needs whose probe timed out. They are neither added nor dropped. */
  unanswered?: Need[];
}

type Known = Pick<NeedRow, 'project' | 'need' | 'state'>;

export interface Reconciliation<Open> {
  /** No longer needed, or to be raised afresh. */
  drop: Open[];
  /** Still needed, but now for another project, or `awaitsRepository` has changed. */
  update: { open: Open; project: string; need: Need }[];
  add: { project: string; need: Need }[];
}

/** `evidence` is a hash of what the probe expected and found. */
function isOutdated({ need: old, state }: Known, now: Need): boolean {
  if (state === 'approved') return false;
  return old.obstacle !== now.obstacle || (state === 'declined' && old.evidence !== now.evidence);
}

/** Brings a node's needs in line with its checks. Nothing is raised again unless something about it has changed. */
export function reconcile<Open extends Known>(opens: Open[], found: Found[]): Reconciliation<Open> {
  const wanted = found.flatMap(({ project, needs }) => (needs ?? []).map((need) => ({ project, need })));
  const { drop, update, add }: Reconciliation<Open> = { drop: [], update: [], add: [] };

  for (const open of opens) {
    const own = found.find(({ project }) => project === open.project);
    const timedOut = own?.unanswered?.find(({ digest }) => digest === open.need.digest);
    if (open.state === 'installing' || own?.needs === null) continue;

    const same = wanted.filter(({ need }) => need.digest === open.need.digest);
    const match = timedOut
      ? { project: open.project, need: { ...open.need, awaitsRepository: timedOut.awaitsRepository } }
      : (same.find(({ project }) => project === open.project) ?? same[0]);
    if (!match || isOutdated(open, match.need)) drop.push(open);
    else if (match.project !== open.project || match.need.awaitsRepository !== open.need.awaitsRepository)
      update.push({ open, ...match });
  }

  const covered = new Set(opens.filter((open) => !drop.includes(open)).map(({ need }) => need.digest));
  for (const want of wanted) {
    if (!covered.has(want.need.digest)) add.push(want);
    covered.add(want.need.digest);
  }
  return { drop, update, add };
}
