import type { InstallView, ProvisionView, WorkflowHandle } from '../protocol/temporal/index.js';

/** Each gives the view as it is afterwards. */
export interface ProvisionActivities {
  readProvision(handle: WorkflowHandle): Promise<ProvisionView>;
  applySafeFixes(handle: WorkflowHandle, project: string): Promise<ProvisionView & { files: string[] }>;
  askForInstalls(handle: WorkflowHandle): Promise<ProvisionView>;
  startInstall(handle: WorkflowHandle, approvalId: string): Promise<ProvisionView>;
  checkInstall(handle: WorkflowHandle, ended: InstallView): Promise<ProvisionView & { isInstalled: boolean }>;
  finishProvision(handle: WorkflowHandle): Promise<ProvisionView>;
}

export interface EnvironmentActivities {
  /** Gives the number of nodes that were told to check. */
  orderEnvironmentChecks(): Promise<number>;
}
