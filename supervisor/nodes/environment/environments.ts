import { CHECKS_WORKFLOW } from '../../../protocol/temporal/index.js';
import type { Capability } from '../../core/index.js';
import { EnvironmentChecker } from './checker.js';
import { environmentHandlers } from './commands.js';
import { type SiteDeps, Sites } from './sites.js';

export interface Environments extends Capability {
  checker: EnvironmentChecker;
  sites: Sites;
}

/** Checks of each node's environments: when it registers, when the manifest changes, on a schedule and on demand. */
export function createEnvironments(deps: SiteDeps): Environments {
  const { store, hub, nodes, workflows, config } = deps;
  const checker = new EnvironmentChecker(deps);
  const sites = new Sites({ ...deps, checker });
  workflows.schedule({
    id: 'environment-checks',
    workflowType: CHECKS_WORKFLOW,
    when: { everyMs: config.env_check_interval_minutes * 60_000 },
  });

  async function orderEnvironmentChecks(): Promise<number> {
    const connected = nodes.list().filter(({ id }) => hub.isConnected(id));
    store.transaction(() => connected.forEach((node) => checker.queueChecksOf(node)));
    return connected.length;
  }

  return {
    checker,
    sites,
    hookHandlers: checker.hookHandlers,
    commands: environmentHandlers(sites, checker.reports),
    activities: { orderEnvironmentChecks },
  };
}
