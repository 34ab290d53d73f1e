import type { ProjectConfig } from '../../protocol/config/supervisor.js';
import { DEFAULT_HARNESS, harnessMismatch, findHarness, unknownHarness } from '../../protocol/harnesses.js';
import type { Node } from '../../protocol/records/index.js';
import type { Role } from '../../protocol/roles/role.js';

export function harnessOf({ harness = DEFAULT_HARNESS }: ProjectConfig): string {
  return harness;
}

/** A project's models are those of its own harness, and another would not know them. */
export function modelsOn(
  harness: string,
  config: ProjectConfig,
): Pick<ProjectConfig, 'model' | 'fallback_model'> {
  return harness === harnessOf(config) ? config : {};
}

/** Refuses at once what the node would refuse at the session's start. An offline node's problem may have passed. */
export function requireHarnessSupport(
  { name, status, harnesses }: Node,
  harness: string,
  role: Role | null,
): void {
  const offer = findHarness(harnesses, harness);
  if (!offer)
    throw unknownHarness(
      harness,
      `node ${name}`,
      harnesses.map((known) => known.name),
    );
  const objection = harnessMismatch(status === 'offline' ? { ...offer, problem: null } : offer, role);
  if (objection) throw objection;
}
