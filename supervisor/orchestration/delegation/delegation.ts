import type { Check } from '../../checks/index.js';
import { type Capability, combine } from '../../core/index.js';
import type { ToolService } from '../../runs/index.js';
import type { OrchestrationServices } from '../group.js';
import { createApprover } from './approver.js';
import { briefingOf } from './briefing.js';
import { serveDelegateTool } from './delegate-tool.js';
import { Family } from './family.js';
import { integrationCheck } from './integration-check.js';
import { Outcomes } from './outcomes.js';
import { servePlanTool } from './plan-tool.js';
import { returnCheck } from './return-check.js';
import { holdWaitingRuns } from './waiting.js';

export interface Delegation extends Capability {
  tools: ToolService[];
  integrationCheck: Check;
  returnCheck: Check;
  /** Paragraphs for the first prompt of each of a run's sessions. */
  brief: (runId: string) => string[];
}

/** Runs below runs. There is no second engine: a delegation is a run with a parent, and a question is an approval. */
export function createDelegation(deps: OrchestrationServices): Delegation {
  const parts = { ...deps, family: new Family(deps) };
  const [outcomes, approver] = [new Outcomes(parts), createApprover(parts)];

  return {
    ...combine(outcomes, holdWaitingRuns(parts), approver),
    tools: [serveDelegateTool(parts), servePlanTool(parts), approver.tool],
    integrationCheck: integrationCheck(parts),
    returnCheck: returnCheck(parts),
    brief: (runId) => briefingOf(deps.runs.table.get(runId), { ...parts, outcomes }),
  };
}
