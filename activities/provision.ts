import type { ProjectSpec } from '../protocol/environment/spec.js';
import { startInstall } from '../protocol/requests/index.js';
import type { ProvisionView, WorkflowHandle } from '../protocol/workflows/index.js';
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
  settleInstall(approvalId: string): void;
  /** Does nothing if more work has come up. */
  finish(handle: WorkflowHandle): void;
}

export interface ProvisionActivities {
  readProvision(handle: WorkflowHandle): Promise<ProvisionView>;
  applySafeFixes(handle: WorkflowHandle, project: string): Promise<string[]>;
  askForInstalls(handle: WorkflowHandle): Promise<void>;
  startInstall(handle: WorkflowHandle, approvalId: string): Promise<void>;
  checkInstall(handle: WorkflowHandle, approvalId: string): Promise<void>;
  finishProvision(handle: WorkflowHandle): Promise<void>;
}

export interface EnvironmentActivities {
  /** Gives the number of nodes that were told to check. */
  orderEnvironmentChecks(): Promise<number>;
}

export function provisionActivities(records: ProvisionRecords, nodes: Nodes): ProvisionActivities {
  return {
    readProvision: async (handle) => records.read(handle),
    applySafeFixes: async (handle, project) => records.fixAndCheck(records.nodeOf(handle).nodeId, project),
    askForInstalls: async (handle) => records.ask(records.nodeOf(handle).nodeId),
    finishProvision: async (handle) => records.finish(handle),

    async startInstall(handle, approvalId) {
      const { nodeId, projects } = records.nodeOf(handle);
      const install = records.beginInstall(approvalId);
      if (!install) return;

      const hasProject = projects.includes(install.project);
      // The approval names the job, so neither a retry nor a new workflow runs it twice.
      if (hasProject && (await nodes.request(nodeId, startInstall, install.jobId, install)).started) return;
      if (hasProject) await records.fixAndCheck(nodeId, install.project);
      records.callOffInstall(approvalId);
    },

    async checkInstall(handle, approvalId) {
      const { nodeId, projects } = records.nodeOf(handle);
      // One package may be what several projects lacked.
      await Promise.all(projects.map((project) => records.fixAndCheck(nodeId, project)));
      records.settleInstall(approvalId);
    },
  };
}
