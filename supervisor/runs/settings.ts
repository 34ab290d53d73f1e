import type { ProjectConfig } from '../../protocol/config/supervisor.js';
import { DEFAULT_HARNESS, findHarness, harnessMismatch } from '../../protocol/harnesses.js';
import type { Node } from '../../protocol/records/index.js';
import { cannotChangeFiles, type Role } from '../../protocol/roles/role.js';
import { harnessOf, modelsOn } from './harness.js';
import type { StoredRun } from './run.js';

export type RoleSettings = Pick<StoredRun, 'verify' | 'model' | 'role' | 'roleDefinition'>;

/** What was asked for comes before the role, and the role before the project's config. */
export function settingsFor(
  role: Role | null,
  config: ProjectConfig,
  asked: { verify?: string | undefined; model?: string | undefined; harness?: string | undefined } = {},
): RoleSettings {
  const { model } = modelsOn(asked.harness ?? harnessOf(config), config);
  return {
    // One that can change nothing could not mend a failure.
    verify: asked.verify ?? (cannotChangeFiles(role) ? null : config.verify) ?? null,
    model: asked.model ?? role?.model ?? model ?? null,
    role: role?.name ?? null,
    roleDefinition: role,
  };
}

/** A child has its parent's harness and model. If that harness cannot hold its role, it has the one that every node has. */
export function settingsBelow(
  parent: Pick<StoredRun, 'harness' | 'model'>,
  role: Role,
  config: ProjectConfig,
  node: Pick<Node, 'harnesses'> | undefined,
): RoleSettings & Pick<StoredRun, 'harness'> {
  const offer = findHarness(node?.harnesses ?? [], parent.harness);
  const isFit = offer && !harnessMismatch({ ...offer, problem: null }, role);
  const harness = isFit ? parent.harness : DEFAULT_HARNESS;
  const settings = settingsFor(role, config, { harness });
  return {
    ...settings,
    harness,
    model: harness === parent.harness ? (role.model ?? parent.model) : settings.model,
  };
}
