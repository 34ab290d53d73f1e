import {
  type Hold,
  type Policy,
  type Reason,
  type RunView,
  STEERING_ADVICE,
} from '../protocol/temporal/index.js';

/** What bounds a run. It is plain JSON, so it passes to children and through continue-as-new. */
export interface Counters {
  /** Hal's own prompts. */
  prompts: number;
  checkFailures: number;
  ladder: Ladder;
  /** The view's `operatorActions` when the counters were last reset. */
  operatorActions: number;
  /** The files as last seen. A turn that leaves other ones has made progress. */
  tree: string | null;
}

/** The rungs that were used since the last progress. */
export interface Ladder {
  resumes: number;
  errorRetries: number;
  /** Of any cause. */
  handovers: number;
  /** The ladder's own handover, its last rung, is used. */
  handedOver: boolean;
}

const FIRST_RUNG: Ladder = { resumes: 0, errorRetries: 0, handovers: 0, handedOver: false };

export const FRESH_COUNTERS: Counters = {
  prompts: 0,
  checkFailures: 0,
  ladder: FIRST_RUNG,
  operatorActions: 0,
  tree: null,
};

/** Applies the two resets: progress clears the ladder, and a person's command clears everything. */
export function observe(counters: Counters, view: RunView): Counters {
  const seen = seeTree(
    { ...counters, tree: counters.tree ?? view.baseTree },
    view.session?.turn?.tree ?? null,
  );
  return view.operatorActions === counters.operatorActions
    ? seen
    : { ...FRESH_COUNTERS, operatorActions: view.operatorActions, tree: seen.tree };
}

export function seeTree(counters: Counters, tree: string | null): Counters {
  return tree === null || tree === counters.tree ? counters : { ...counters, tree, ladder: FIRST_RUNG };
}

/** A run that cannot change files shows its progress by the results that come back to it. */
export function afterWaking(counters: Counters, { readOnly }: RunView): Counters {
  return afterPrompt(readOnly ? { ...counters, ladder: FIRST_RUNG } : counters);
}

export function afterPrompt(counters: Counters): Counters {
  return { ...counters, prompts: counters.prompts + 1 };
}

export function promptLimit(
  { prompts }: Counters,
  { policy }: { policy: Pick<Policy, 'maxPrompts'> },
  wanted: number = 1,
): Hold | undefined {
  if (prompts + wanted <= policy.maxPrompts) return undefined;
  return needPerson(
    'prompt_limit',
    `Hal has prompted this run ${times(prompts)}, and max_prompts is ${policy.maxPrompts}.`,
  );
}

export function needPerson(reason: Reason, what: string): Hold {
  return { state: 'waiting', reason, detail: `${what}${/[.!?…]$/.test(what) ? '' : '.'} ${STEERING_ADVICE}` };
}

export function times(count: number): string {
  return count === 1 ? 'once' : `${count} times`;
}
