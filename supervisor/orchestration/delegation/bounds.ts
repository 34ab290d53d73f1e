// Whether a run may start others below it.
import type { SupervisorConfig } from '../../../protocol/config/supervisor.js';
import { HalError } from '../../../protocol/errors.js';
import { mayDelegateTo, type Role } from '../../../protocol/roles/role.js';
import { plural } from '../../../protocol/text.js';

export interface DelegationUsage {
  /** The caller's role, its parent's, and so on to the top. Null is a run with none. */
  lineage: (Role | null)[];
  /** The delegations and tasks that the top run and all below it have had. */
  used: number;
  limits: SupervisorConfig['delegation'];
}

const GO_ON = 'Do it yourself if you can, or report what is left.';

/** `wanted` has a role for each new run. */
export function requireWithinBounds(wanted: Role[], { lineage, used, limits }: DelegationUsage): void {
  for (const { name } of wanted) requireAllowed(name, lineage);

  if (lineage.length > limits.max_depth)
    throw new HalError(
      'bad_request',
      `Delegation may go ${plural(limits.max_depth, 'level')} deep (delegation.max_depth), and you are at the last.`,
      GO_ON,
    );
  if (used + wanted.length > limits.max_count)
    throw new HalError(
      'bad_request',
      `This work may have ${limits.max_count} delegations and tasks in all (delegation.max_count). It has had ${used}, and you ask for ${wanted.length} more.`,
      GO_ON,
    );
}

function requireAllowed(name: string, lineage: DelegationUsage['lineage']): void {
  const [caller = null] = lineage;
  if (!mayDelegateTo(caller, name))
    throw new HalError(
      'forbidden',
      `The role ${caller?.name} may not delegate to ${name}.`,
      `It may delegate to: ${caller?.delegates.join(', ')}.`,
    );

  const above = lineage.findIndex((role) => role?.name === name);
  if (above < 0) return;
  const cycle = [
    ...lineage
      .slice(0, above + 1)
      .map((role) => role?.name)
      .toReversed(),
    name,
  ];
  throw new HalError(
    'bad_request',
    `That would be a cycle: ${cycle.join(' → ')}.`,
    `Choose another role. ${GO_ON}`,
  );
}
