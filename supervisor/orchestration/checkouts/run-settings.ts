import { sha256 } from '../../../platform/hash.js';
import type { KnownPlace } from '../../../protocol/requests/index.js';
import { cannotChangeFiles } from '../../../protocol/roles/role.js';
import type { Runs, StoredRun } from '../../runs/index.js';

export function takesSetup({ verify, roleDefinition }: StoredRun): boolean {
  return verify !== null || !cannotChangeFiles(roleDefinition);
}

/** What a node keeps of a run's settings. */
export function settingsOnNode(
  runs: Runs,
  run: StoredRun,
): Pick<KnownPlace, 'project' | 'verify' | 'teardown' | 'goalId'> {
  const { project, verify, goal } = run;
  const teardown = (takesSetup(run) && runs.configOf(project).teardown) || null;
  return { project, verify, teardown, goalId: goal && sha256(goal) };
}
