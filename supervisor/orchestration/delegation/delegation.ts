import type { Check } from '../../../activities/index.js';
import type { RoleEntry } from '../../../protocol/roles/role.js';
import type { RunRow } from '../../runs/index.js';
import { Approver, type ApproverParts } from './approver.js';
import { briefingOf } from './briefing.js';
import { type DelegateParts, serveDelegateTool } from './delegate-tool.js';
import { Family, type FamilyParts } from './family.js';
import { integrationCheck } from './integration-check.js';
import { Outcomes } from './outcomes.js';
import { servePlanTool } from './plan-tool.js';
import { returnCheck } from './return-check.js';
import { holdWaitingRuns, type WaitingParts } from './waiting.js';

export type DelegationNeeds = Omit<FamilyParts & DelegateParts & WaitingParts & ApproverParts, 'family'>;

export interface Delegation {
  integrationCheck: Check;
  returnCheck: Check;
  rolesKnownTo: (run: RunRow) => RoleEntry[];
  /** Paragraphs for the first prompt of each of a run's sessions. */
  brief: (runId: string) => string[];
}

/** Runs below runs. There is no second engine: a delegation is a run with a parent, and a question is an approval. */
export function createDelegation(needs: DelegationNeeds): Delegation {
  const parts = { ...needs, family: new Family(needs) };
  const outcomes = new Outcomes(parts);
  serveDelegateTool(parts);
  servePlanTool(parts);
  holdWaitingRuns(parts);
  new Approver(parts);

  return {
    integrationCheck: integrationCheck(parts),
    returnCheck: returnCheck(parts),
    rolesKnownTo: (run) => parts.family.rolesKnownTo(run),
    brief: (runId) => briefingOf(needs.runs.table.get(runId), { ...parts, outcomes }),
  };
}
