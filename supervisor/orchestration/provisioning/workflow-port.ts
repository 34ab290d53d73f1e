import type { Install, ProvisionRecords } from '../../../activities/index.js';
import { SAFE_FIXES } from '../../../protocol/environment/report.js';
import { HalError } from '../../../protocol/errors.js';
import { installJobId } from '../../../protocol/requests/index.js';
import {
  hasWork,
  type InstallView,
  type ProvisionView,
  type SignalName,
  type WorkflowHandle,
} from '../../../protocol/temporal/index.js';
import { newId, type Store, type WorkflowRegistry } from '../../core/index.js';
import type { Environments, Jobs, Manifests, NodeTable } from '../../nodes/index.js';
import type { ApprovalInbox } from '../../runs/index.js';
import type { NeedTable, OpenNeed } from './need-table.js';
import type { Needs } from './needs.js';

const WORKFLOW = 'provision';

export interface PortDeps {
  store: Store;
  table: NeedTable;
  needs: Needs;
  nodes: NodeTable;
  jobs: Jobs;
  inbox: ApprovalInbox;
  registry: WorkflowRegistry;
  manifests: Manifests;
  checker: Environments['checker'];
}

/** Gives a node a `provision` workflow while it has something to mend, and is that workflow's view of the node. */
export class ProvisionPort implements ProvisionRecords {
  constructor(private readonly deps: PortDeps) {
    deps.registry.declare({
      type: WORKFLOW,
      describe: (key) => {
        const { name: node = '', projects } = deps.nodes.get(deps.table.nodeOf(key) ?? '') ?? {};
        return { input: { node, projects }, summary: `Provision ${node}`, attributes: { node } };
      },
    });
  }

  wake(nodeId: string, signal: SignalName, by?: string): void {
    const { table, registry, nodes } = this.deps;
    const open = table.workflowOf(nodeId);
    if (open !== undefined) return registry.signal(open, signal, { by });
    if (!hasWork(this.workOf(nodeId))) return;

    const key = newId('v', (taken) => registry.has(taken));
    table.setWorkflow(nodeId, key);
    registry.launch(WORKFLOW, key, { label: nodes.get(nodeId)?.name });
  }

  read(handle: WorkflowHandle): ProvisionView {
    return {
      ...this.deps.registry.markRead(handle),
      ...this.workOf(this.deps.table.nodeOf(handle.key) ?? ''),
    };
  }

  nodeOf(handle: WorkflowHandle): { nodeId: string; projects: string[] } {
    const { table, registry, nodes } = this.deps;
    const node = nodes.get(table.nodeOf(handle.key) ?? '');
    if (!node || !registry.current(handle))
      throw new HalError('superseded', 'Another workflow provisions the node.');
    return { nodeId: node.id, projects: node.projects };
  }

  async fixAndCheck(nodeId: string, project: string): Promise<string[]> {
    const { applied } = await this.deps.checker.check({ nodeId, project }, SAFE_FIXES);
    return applied.map(({ file }) => file);
  }

  ask(nodeId: string): void {
    this.deps.store.transaction(() => this.deps.needs.ask(nodeId));
  }

  beginInstall(approvalId: string): Install | undefined {
    const { table, manifests } = this.deps;
    const open = table.ofApproval(approvalId);
    if (open?.state !== 'approved' && open?.state !== 'installing') return undefined;

    table.put({ ...open, state: 'installing' });
    const { project, need } = open;
    return { project, spec: manifests.specOf(project), jobId: jobIdOf(open), digest: need.digest };
  }

  callOffInstall(approvalId: string): void {
    const { store, table, needs } = this.deps;
    const open = table.ofApproval(approvalId);
    if (open?.state !== 'installing') return;
    store.transaction(() => {
      needs.drop(open);
      needs.follow(open.nodeId);
    });
  }

  settleInstall(approvalId: string): boolean {
    const { store, table, needs, jobs } = this.deps;
    const open = table.ofApproval(approvalId);
    const end = open?.state === 'installing' ? jobs.endOf(jobIdOf(open)) : undefined;
    return open !== undefined && end !== undefined && store.transaction(() => needs.settle(open, end));
  }

  finish(handle: WorkflowHandle): void {
    const { store, table, registry } = this.deps;
    const { nodeId } = this.nodeOf(handle);
    if (hasWork(this.workOf(nodeId))) return;
    store.transaction(() => {
      table.setWorkflow(nodeId, null);
      registry.close(handle.key);
    });
  }

  private workOf(nodeId: string): Omit<ProvisionView, 'version' | 'over'> {
    const { table, checker } = this.deps;
    const opens = table.ofNode(nodeId);
    return {
      projectsToFix: checker.reports
        .ofNode(nodeId)
        .flatMap(({ toFix, check }) => (toFix ? check.project : [])),
      unasked: opens.flatMap(({ state, need, project }) =>
        state === 'new' ? `${need.package} for ${project}` : [],
      ),
      installs: opens.flatMap((open) => this.installOf(open) ?? []),
    };
  }

  private installOf(open: OpenNeed): InstallView | undefined {
    const { approvalId, need, state } = open;
    if (approvalId === null || state === 'new' || state === 'declined') return undefined;
    const approvedBy = this.deps.inbox.table.get(approvalId).decidedBy;
    const install = {
      approvalId,
      package: need.package,
      project: open.project,
      command: need.command,
      approvedBy,
    };
    if (state === 'approved' && need.awaitsRepository) return { ...install, state: 'deferred' };
    if (state !== 'installing') return { ...install, state };

    const { jobs } = this.deps;
    if (jobs.endOf(jobIdOf(open))) return { ...install, state: 'ended' };
    return { ...install, state: jobs.has(jobIdOf(open)) ? 'running' : 'sent' };
  }
}

function jobIdOf({ need, approvalId }: OpenNeed): string {
  return installJobId(need.package, approvalId ?? '');
}
