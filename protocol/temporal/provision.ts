export const CHECKS_WORKFLOW = 'environmentChecks';

export interface InstallView {
  approvalId: string;
  package: string;
  project: string;
  command: string | null;
  approvedBy: string | null;
  /** One that is `deferred` is approved, and waits for its repository. One that is `sent` has not been heard of yet. */
  state: 'asking' | 'deferred' | 'approved' | 'sent' | 'running' | 'ended';
}

export interface ProvisionWork {
  projectsToFix: string[];
  /** What the node lacks, and no person has been told of. */
  unasked: string[];
  installs: InstallView[];
}

/** All that a node's `provision` workflow decides on. */
export type ProvisionView = ProvisionWork & { version: number; over: boolean };

export function hasWork({ projectsToFix, unasked, installs }: ProvisionWork): boolean {
  return projectsToFix.length + unasked.length + installs.length > 0;
}
