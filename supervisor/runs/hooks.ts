// Where other capabilities take part in a run's life, in the order in which a run meets them.
import type { HalError } from '../../protocol/errors.js';
import type { BeginRunResult } from '../../protocol/requests/index.js';
import type { News } from '../../protocol/workflows/index.js';
import { defineHook } from '../core/index.js';
import type { Verdict } from './approvals/inbox.js';
import type { ApprovalRow } from './approvals/table.js';
import type { RunRow } from './row.js';

export const runAdmitted = defineHook<[run: RunRow]>();
/** At admission, and whenever it goes to another node. */
export const runPlaced = defineHook<[run: RunRow]>();
/** Its node has made its directory ready, for the first time. */
export const runBegun = defineHook<[run: RunRow, beginning: BeginRunResult]>();
/** With each change of a live run: places and lifts, with `RunTable.setHold`, the holds that follow from facts. */
export const recomputeHolds = defineHook<[run: RunRow]>();
/** After `recomputeHolds`, as a slot depends on all other holds. */
export const assignSlot = defineHook<[run: RunRow]>();
export const runUpdated = defineHook<[run: RunRow]>();
export const runSignalled = defineHook<[run: RunRow, news: News]>();
export const viewRead = defineHook<[runId: string, version: number]>();
/** Gives the reason why a person cannot tell the run to go on. */
export const objectToSteering = defineHook<[run: RunRow], HalError | undefined>();
/** A person has told it to go on. */
export const runSteered = defineHook<[run: RunRow]>();
export const runEnded = defineHook<[run: RunRow]>();

/** Gives whether other nodes are to be preferred for a project. */
export const avoidNode = defineHook<[nodeId: string, project: string], boolean>();

/** Gives the pending approvals for which a live run waits with its present `reason`. */
export const awaitedApprovals = defineHook<[run: RunRow], string[]>();
/** Gives whether it has taken on a session's ask. It then decides it, or calls `passToPerson`. */
export const referApproval = defineHook<[approval: ApprovalRow, asker: RunRow], boolean>();
/** Gives whether what was approved can still be stopped. A denial then comes like any other. */
export const canRevokeApproval = defineHook<[approval: ApprovalRow], boolean>();
export const approvalSettled = defineHook<[approval: ApprovalRow, verdict: Verdict]>();
