import type { WorkflowHandle } from '../protocol/temporal/index.js';

export interface UpgradeActivities {
  /** The name of the node whose turn it is, or null when the upgrade is over. */
  nextToUpgrade(handle: WorkflowHandle): Promise<string | null>;
  /** Asks that node how far it is, which also sets it going. Gives whether its turn has ended. */
  advanceUpgrade(handle: WorkflowHandle): Promise<boolean>;
  /** That node has not come back. */
  giveUpUpgrade(handle: WorkflowHandle): Promise<void>;
}
