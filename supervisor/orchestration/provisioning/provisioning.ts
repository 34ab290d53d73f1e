import { type Capability, combine, on } from '../../core/index.js';
import { nodeConnected, nodeRemoved } from '../../nodes/index.js';
import type { RunServices } from '../../runs/index.js';
import { provisioningHandlers } from './commands.js';
import { holdUntilReady } from './holds.js';
import { NeedTable } from './need-table.js';
import { Needs } from './needs.js';
import { cancelDeniedInstalls } from './revocations.js';
import { provisionWorkflow } from './workflow.js';

/** Fixes what environment checks find. Files are fixed automatically, and installs need an admin's approval. Runs wait for it. */
export function createProvisioning(deps: RunServices): Capability {
  const { store, nodes, inbox, environments } = deps;
  const table = new NeedTable(store);
  const parts = { ...deps, table, checker: environments.checker };
  const needs = new Needs(parts);

  return combine(needs, provisionWorkflow(parts, needs), holdUntilReady(parts), cancelDeniedInstalls(parts), {
    hookHandlers: [
      // It may have come back with other projects.
      on(nodeConnected, (nodeId) => store.transaction(() => needs.follow(nodeId, 'nodeChanged'))),
      on(nodeRemoved, (nodeId) => needs.forget(nodeId)),
    ],
    commands: provisioningHandlers({ sites: environments.sites, inbox, needs }),
    // Their installs may have been decided and run since. What is still lacking is asked for anew.
    restored() {
      for (const open of nodes.list().flatMap(({ id }) => table.ofNode(id)))
        if (open.state === 'asking' || open.state === 'approved') needs.drop(open);
    },
  });
}
