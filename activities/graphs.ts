import type { DependenciesView, PlanView, WorkflowHandle } from '../protocol/temporal/index.js';

// Each of these is one transaction in the supervisor, which makes sure again that the step is due.

export interface DependencyActivities {
  readDependencies(handle: WorkflowHandle): Promise<DependenciesView>;
  /** `runId` is null if the project is no longer ready. */
  startDependent(
    handle: WorkflowHandle,
    project: string,
  ): Promise<DependenciesView & { runId: string | null }>;
  /** Does nothing if more work has come up. */
  endWave(handle: WorkflowHandle): Promise<DependenciesView>;
}

export interface PlanActivities {
  readPlan(handle: WorkflowHandle): Promise<PlanView>;
  /** Gives the ids of the runs that it started. */
  startTasks(handle: WorkflowHandle, taskIds: string[]): Promise<string[]>;
  finishPlan(handle: WorkflowHandle): Promise<void>;
}
