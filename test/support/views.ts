import { resolvePolicy } from '../../protocol/config/intervention.js';
import type { Report, Turn } from '../../protocol/turns.js';
import type { RunView, SessionView } from '../../protocol/temporal/index.js';

export function turnOf(status: Report['status'] = 'in_progress', changes: Partial<Turn> = {}): Turn {
  return {
    id: 't1',
    prompts: [],
    report: { status, summary: '' },
    tree: 'base',
    error: null,
    interruptedBy: null,
    ...changes,
  };
}

export function sessionOf(turn: Turn | null, changes: Partial<SessionView> = {}): SessionView {
  return { id: 's1', turn, number: 1, compactions: 0, contextPercent: 0, ended: false, ...changes };
}

/** A run under the default policy whose session's last turn is `turn`. */
export function viewOf(turn: Turn | null, changes: Partial<RunView> = {}): RunView {
  return {
    version: 1,
    state: 'working',
    node: 'node-1',
    over: false,
    epoch: 1,
    operatorActions: 0,
    holds: [],
    gates: null,
    outcome: { reason: null, verified: false, commit: null, branch: null },
    baseTree: 'base',
    readOnly: false,
    session: sessionOf(turn),
    handover: null,
    move: null,
    checksOnly: false,
    message: null,
    awaitsJob: false,
    fallbackModel: null,
    limitFallback: null,
    policy: resolvePolicy({}),
    ...changes,
  };
}
