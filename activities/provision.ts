import type { ProjectSpec } from '../protocol/environment/spec.js';
import { startInstall } from '../protocol/requests/index.js';
import type { ProvisionView, WorkflowHandle } from '../protocol/temporal/index.js';
import type { Nodes } from './node-requests.js';

export interface Install {
  project: string;
  spec: ProjectSpec | null;
  jobId: string;
  digest: string;
}

export interface ProvisionRecords {
  read(handle: WorkflowHandle): ProvisionView;
  /** Throws `superseded` if the workflow is no longer the node's. */
  nodeOf(handle: WorkflowHandle): { nodeId: string; projects: string[] };
  /** Gives the files that the node wrote. */
  fixAndCheck(nodeId: string, project: string): Promise<string[]>;
  ask(nodeId: string): void;
  /** Gives undefined unless an admin has approved it, and it is still needed. */
  beginInstall(approvalId: string): Install | undefined;
  callOffInstall(approvalId: string): void;
  /** Gives whether its check passes now. */
  settleInstall(approvalId: string): boolean;
  /** Does nothing if more work has come up. */
  finish(handle: WorkflowHandle): void;
}

/** Each gives the view as it is afterwards. */
export interface ProvisionActivities {
  readProvision(handle: WorkflowHandle): Promise<ProvisionView>;
  applySafeFixes(handle: WorkflowHandle, project: string): Promise<ProvisionView & { files: string[] }>;
  askForInstalls(handle: WorkflowHandle): Promise<ProvisionView>;
  startInstall(handle: WorkflowHandle, approvalId: string): Promise<ProvisionView>;
  checkInstall(handle: WorkflowHandle, approvalId: string): Promise<ProvisionView & { isInstalled: boolean }>;
  finishProvision(handle: WorkflowHandle): Promise<ProvisionView>;
}

export interface EnvironmentActivities {
  /** Gives the number of nodes that were told to check. */
  orderEnvironmentChecks(): Promise<number>;
}

export function provisionActivities(records: ProvisionRecords, nodes: Nodes): ProvisionActivities {
  async function install(handle: WorkflowHandle, approvalId: string): Promise<void> {
    const { nodeId, projects } = records.nodeOf(handle);
    const order = records.beginInstall(approvalId);
    if (!order) return;

    const hasProject = projects.includes(order.project);
    // The approval names the job, so neither a retry nor a new workflow runs it twice.
    if (hasProject && (await nodes.request(nodeId, startInstall, order.jobId, order)).started) return;
    if (hasProject) await records.fixAndCheck(nodeId, order.project);
    records.callOffInstall(approvalId);
  }

  return {
    readProvision: async (handle) => records.read(handle),
    startInstall: (handle, approvalId) => install(handle, approvalId).then(() => records.read(handle)),

    async applySafeFixes(handle, project) {
      const files = await records.fixAndCheck(records.nodeOf(handle).nodeId, project);
      return { files, ...records.read(handle) };
    },

    async askForInstalls(handle) {
      records.ask(records.nodeOf(handle).nodeId);
      return records.read(handle);
    },

    async checkInstall(handle, approvalId) {
      const { nodeId, projects } = records.nodeOf(handle);
      // One package may be what several projects lacked.
      await Promise.all(projects.map((project) => records.fixAndCheck(nodeId, project)));
      return { isInstalled: records.settleInstall(approvalId), ...records.read(handle) };
    },

    async finishProvision(handle) {
      records.finish(handle);
      return records.read(handle);
    },
  };
}
