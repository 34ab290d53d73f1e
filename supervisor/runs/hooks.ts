// Where other capabilities take part in a run's life, in the order in which a run meets them.
import type { HalError } from '../../protocol/errors.js';
import type { Run } from '../../protocol/records/index.js';
import type { BeginRunResult, KnownRun } from '../../protocol/requests/index.js';
import type { RunView, SignalName } from '../../protocol/temporal/index.js';
import { defineHook } from '../core/index.js';
import type { RunSpec } from './admission.js';
import type { Verdict } from './approvals/inbox.js';
import type { ApprovalRow } from './approvals/table.js';
import type { StoredRun } from './run.js';

export const runAdmitted = defineHook<[run: StoredRun, spec: RunSpec]>();
/** At admission, and whenever it goes to another node. */
export const runPlaced = defineHook<[run: StoredRun]>();
/** Its node has made its directory ready, for the first time. */
export const runBegun = defineHook<[run: StoredRun, beginning: BeginRunResult]>();
/** With each change of a live run: places and lifts, with `HoldTable.set`, the holds that follow from facts. */
export const recomputeHolds = defineHook<[run: StoredRun]>();
/** After `recomputeHolds`, as a slot depends on all other holds. Gives whether the run has one. */
export const assignSlot = defineHook<[run: StoredRun], boolean>();
export const runUpdated = defineHook<[run: StoredRun]>();
/** Gives the reason why a person cannot tell the run to go on. */
export const objectToSteering = defineHook<[run: StoredRun], HalError | undefined>();
/** A person has told it to go on, with --force if `forcedBy` names them. */
export const runToldToGoOn = defineHook<[run: StoredRun, forcedBy: string | null, command: SignalName]>();
/** Its node has refused a step, as it lacks the record of the run or of the session that the step named. */
export const recordMissed = defineHook<[run: StoredRun, sessionId: string | null]>();
/** Gives what its node needs to end it there, should that have lost its records. */
export const describeForRepair = defineHook<[run: StoredRun], KnownRun | undefined>();
export const runEnded = defineHook<[run: StoredRun]>();

/** These two give what a capability adds to the API's record of a run, and to its workflow's view. */
export const extendRunRecord = defineHook<[run: StoredRun], Partial<Run>>();
export const extendRunView = defineHook<[run: StoredRun], Partial<RunView>>();

/** Gives whether other nodes are to be preferred for a project. */
export const avoidNode = defineHook<[nodeId: string, project: string], boolean>();

/** Gives the pending approvals for which a live run waits with its present `reason`. */
export const awaitedApprovals = defineHook<[run: StoredRun], string[]>();
/** Gives whether it has taken on a session's ask. It then decides it, or calls `passToPerson`. */
export const referApproval = defineHook<[approval: ApprovalRow, asker: StoredRun], boolean>();
/** Gives whether what was approved can still be stopped. A denial then comes like any other. */
export const canRevokeApproval = defineHook<[approval: ApprovalRow], boolean>();
export const approvalSettled = defineHook<[approval: ApprovalRow, verdict: Verdict]>();
