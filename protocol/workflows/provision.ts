export const CHECKS_WORKFLOW = 'environmentChecks';

/** Sent for whoever reads the history. Like any signal they prove nothing: the view says what was approved. */
export const PROVISION_SIGNALS = { approve: 'approve', deny: 'deny' } as const;

export interface InstallView {
  approvalId: string;
  package: string;
  /** One that is `deferred` is approved, and waits for its repository. One that is `sent` has not been heard of yet. */
  state: 'asking' | 'deferred' | 'approved' | 'sent' | 'running' | 'ended';
}

/** All that a node's `provision` workflow decides on. */
export interface ProvisionView {
  version: number;
  over: boolean;
  projectsToFix: string[];
  /** How many needs no person has been told of. */
  unasked: number;
  installs: InstallView[];
}

export function hasWork({
  projectsToFix,
  unasked,
  installs,
}: Omit<ProvisionView, 'version' | 'over'>): boolean {
  return projectsToFix.length + unasked + installs.length > 0;
}
