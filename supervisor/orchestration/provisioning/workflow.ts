import { SAFE_FIXES } from '../../../protocol/environment/report.js';
import { HalError } from '../../../protocol/errors.js';
import type { Node } from '../../../protocol/records/index.js';
import { installJobId, startInstall } from '../../../protocol/requests/index.js';
import {
  hasWork,
  type InstallView,
  type ProvisionView,
  type ProvisionWork,
  type SignalName,
  type WorkflowHandle,
} from '../../../protocol/temporal/index.js';
import { type Capability, on } from '../../core/index.js';
import { jobEnded } from '../../nodes/index.js';
import type { NeedRow } from './need-table.js';
import { type Needs, needsChanged, type NeedsDeps } from './needs.js';
import { outcomeOf } from './outcome.js';

const WORKFLOW = 'provision';

/** Gives a node a `provision` workflow while it has something to mend, and takes that workflow's steps. */
export function provisionWorkflow(deps: NeedsDeps, needs: Needs): Capability {
  const { store, table, hub, nodes, jobs, inbox, registry, manifests, checker } = deps;
  registry.declare({
    type: WORKFLOW,
    isTransient: true,
    describe({ nodeId }) {
      const { name: node = '', projects } = nodes.get(nodeId ?? '') ?? {};
      return { input: { node, projects }, summary: `Provision ${node}`, attributes: { node } };
    },
  });

  function wake(nodeId: string, signal: SignalName, by?: string): void {
    const open = registry.openKeyOf(WORKFLOW, nodeId);
    if (open !== undefined) registry.signal(open, signal, { by });
    else if (hasWork(workOf(nodeId))) registry.launch(WORKFLOW, { label: nodes.nameOf(nodeId), nodeId });
  }

  function installOf(open: NeedRow): InstallView | undefined {
    const { approvalId, need, state, project } = open;
    if (approvalId === null || state === 'new' || state === 'declined') return undefined;
    const approvedBy = inbox.table.get(approvalId).decidedBy;
    const install = { approvalId, package: need.package, project, command: need.command, approvedBy };
    if (state === 'approved' && need.awaitsRepository) return { ...install, state: 'deferred' };
    if (state !== 'installing') return { ...install, state };
    if (jobs.endOf(jobIdOf(open))) return { ...install, state: 'ended' };
    return { ...install, state: jobs.has(jobIdOf(open)) ? 'running' : 'sent' };
  }

  function workOf(nodeId: string): ProvisionWork {
    const opens = table.ofNode(nodeId);
    return {
      projectsToFix: checker.reports
        .ofNode(nodeId)
        .flatMap(({ toFix, check }) => (toFix ? check.project : [])),
      unasked: opens.flatMap(({ state, need, project }) =>
        state === 'new' ? `${need.package} for ${project}` : [],
      ),
      installs: opens.flatMap((open) => installOf(open) ?? []),
    };
  }

  const read = (handle: WorkflowHandle): ProvisionView => ({
    ...registry.markRead(handle),
    ...workOf(registry.current(handle)?.nodeId ?? ''),
  });

  /** Takes a step for the workflow's node, and adds the view as it is afterwards. */
  async function step<Result>(
    handle: WorkflowHandle,
    take: (node: Node) => Result,
  ): Promise<ProvisionView & Awaited<Result>> {
    const node = nodes.get(registry.current(handle)?.nodeId ?? '');
    if (!node) throw new HalError('superseded', 'Another workflow provisions the node.');
    return Object.assign({}, await take(node), read(handle));
  }

  async function fixAndCheck({ id: nodeId }: Node, project: string): Promise<{ files: string[] }> {
    const { applied } = await checker.check({ nodeId, project }, SAFE_FIXES);
    return { files: applied.map(({ file }) => file) };
  }

  async function install(node: Node, approvalId: string): Promise<void> {
    const open = table.ofApproval(approvalId);
    if (open?.state !== 'approved' && open?.state !== 'installing') return;
    table.put({ ...open, state: 'installing' });

    // The approval names the job, so neither a retry nor a new workflow runs it twice.
    const { project, need } = open;
    const order = { project, spec: manifests.specOf(project), jobId: jobIdOf(open), digest: need.digest };
    if (node.projects.includes(project)) {
      if ((await hub.request(node.id, startInstall, order.jobId, order)).started) return;
      await fixAndCheck(node, project);
    }
    const unneeded = table.ofApproval(approvalId);
    if (unneeded?.state !== 'installing') return;
    store.transaction(() => {
      needs.drop(unneeded);
      needs.follow(node.id);
    });
  }

  async function checkInstall(
    node: Node,
    { approvalId, project, package: name }: InstallView,
  ): Promise<{ isInstalled: boolean }> {
    // One package may be what several projects lacked.
    await Promise.all(node.projects.map((own) => fixAndCheck(node, own)));
    const open = table.ofApproval(approvalId);
    const end = jobs.endOf(installJobId(name, approvalId));
    if (end && open?.state === 'installing') store.transaction(() => needs.settle(open, end));
    return {
      isInstalled:
        !!end && outcomeOf(name, checker.reports.get(node.id, project)?.check, end).kind === 'installed',
    };
  }

  return {
    hookHandlers: [
      on(needsChanged, wake),
      on(jobEnded, ({ runId, nodeId }) => runId === null && wake(nodeId, 'jobEnded')),
    ],
    activities: {
      readProvision: async (handle) => read(handle),
      applySafeFixes: (handle, project) => step(handle, (node) => fixAndCheck(node, project)),
      askForInstalls: (handle) => step(handle, ({ id }) => store.transaction(() => needs.ask(id))),
      startInstall: (handle, approvalId) => step(handle, (node) => install(node, approvalId)),
      checkInstall: (handle, ended) => step(handle, (node) => checkInstall(node, ended)),
      finishProvision: (handle) =>
        step(handle, ({ id }) => hasWork(workOf(id)) || registry.close(handle.key)),
    },
  };
}

function jobIdOf({ need, approvalId }: NeedRow): string {
  return installJobId(need.package, approvalId ?? '');
}
