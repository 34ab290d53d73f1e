import type { Event, Run } from '../../protocol/records/index.js';

const AT = '2026-01-02T03:04:05.000Z';

export function aRun(changes: Partial<Run> = {}): Run {
  return {
    id: 'r1',
    project: 'app',
    node: 'desk',
    state: 'working',
    reason: null,
    detail: null,
    approvalIds: [],
    notice: null,
    cautions: [],
    harness: 'opencode',
    caveats: [],
    gates: [],
    goal: 'Fix it',
    verify: null,
    model: null,
    role: null,
    sessionId: null,
    sessionIds: [],
    costUsd: null,
    approximateUsd: 0,
    resumesAt: null,
    budgetUsd: null,
    branch: null,
    worktree: null,
    base: null,
    baseCommit: null,
    commit: null,
    verified: false,
    summary: null,
    result: null,
    parentId: null,
    origin: { kind: 'person', by: 'admin' },
    duty: null,
    planId: null,
    workflowId: 'run-r1',
    temporalUrl: null,
    createdAt: AT,
    endedAt: null,
    ...changes,
  };
}

export function anEvent(id: number, type: string): Event {
  return { id, at: AT, type, node: 'desk', project: 'app', runId: 'r1', sessionId: null, data: {} };
}
