import type { DependenciesView, PlanView, WorkflowHandle } from '../protocol/workflows/index.js';

// Each of these is one transaction in the supervisor, which makes sure again that the step is due.

export interface DependencyActivities {
  readDependencies(handle: WorkflowHandle): Promise<DependenciesView>;
  /** Gives the run's id, or null if the project is no longer ready. */
  startDependent(project: string): Promise<string | null>;
}

export interface PlanActivities {
  readPlan(handle: WorkflowHandle): Promise<PlanView>;
  /** Gives the ids of the runs that it started. */
  startTasks(handle: WorkflowHandle, taskIds: string[]): Promise<string[]>;
  finishPlan(handle: WorkflowHandle): Promise<void>;
}
