import { hasDelegates, mayDelegateTo } from '../../../protocol/roles/role.js';
import { oneLine } from '../../../protocol/text.js';
import type { NodeTable } from '../../nodes/index.js';
import type { RunRoles, RunServices, StoredRun } from '../../runs/index.js';
import type { Family } from './family.js';
import type { Outcomes } from './outcomes.js';

const MOST_ROLES = 40;
const MOST_NODES = 20;
/** Shared among all results. */
const RECALLED_CHARACTERS = 32_000;

/** What each new session of a run has to know of its team. */
export function briefingOf(
  run: StoredRun,
  { family, outcomes, nodes, runs, runRoles }: RunServices & { family: Family; outcomes: Outcomes },
): string[] {
  const describers: ((limit?: number) => string)[] = [
    ...family.delegatesOf(run.id).map((child) => (limit?: number) => outcomes.ofRun(child, limit)),
    ...family.plansOf(run.id).map((plan) => (limit?: number) => outcomes.ofPlan(plan, limit)),
  ];
  const earlier = describers
    .filter((describe) => !runs.messages.isUnderWay(run.id, describe()))
    .map((describe, _index, { length }) => describe(Math.ceil(RECALLED_CHARACTERS / length)));
  return [
    ...describeTeam(run, runRoles, nodes),
    ...(earlier.length > 0
      ? ['Earlier sessions of this run have delegated the following. Do not have it done again.', ...earlier]
      : []),
  ];
}

/** A run with no role seldom delegates, and is spared the tokens. */
function describeTeam(run: StoredRun, runRoles: RunRoles, nodes: NodeTable): string[] {
  const own = run.roleDefinition;
  if (own === null || !hasDelegates(own)) return [];

  const roles = runRoles
    .knownTo(run)
    .flatMap(({ role }) => (role && role.name !== own.name && mayDelegateTo(own, role.name) ? role : []))
    .slice(0, MOST_ROLES)
    .map(({ name, description }) => `- ${name}: ${oneLine(description, 200)}`);
  const others = nodes
    .withProject(run.project)
    .filter(({ id, status, draining }) => id !== run.nodeId && status !== 'offline' && !draining)
    .slice(0, MOST_NODES)
    .map(({ name }) => name);
  return [
    ['With hal_delegate and hal_plan you can give work to these roles:', ...roles].join('\n'),
    ...(others.length > 0 ? [`These other nodes have the project too: ${others.join(', ')}.`] : []),
  ];
}
