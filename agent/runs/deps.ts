import type { Logger } from '../../platform/log.js';
import type { AgentConfig } from '../../protocol/config/agent.js';
import type { ProjectSpecs } from '../environment/index.js';
import type { HarnessRegistry } from '../harness/index.js';
import type { Jobs } from '../jobs/index.js';
import type { EventSink } from '../link/index.js';
import type { RunEndRecorder } from '../reports/index.js';
import type { ProgressWatcher } from '../repository/milestones/index.js';
import type { OwnershipTracker } from '../repository/ownership/index.js';
import type { Projects } from '../repository/projects.js';
import type { VerifyCopies } from '../repository/results/index.js';
import type { Worktrees } from '../repository/worktrees/index.js';
import type { Masker } from '../secrets/index.js';
import type { Sessions } from '../sessions/index.js';
import type { CheckoutPreparer } from './checkout-preparer.js';
import type { CheckoutWatcher } from './checkout-watcher.js';
import type { RunEnvironments } from './environments.js';
import type { OpenRuns } from './open-runs.js';

/** What the agent has made before its services. */
export interface NodeBasics {
  config: AgentConfig;
  /** The data folder. */
  path: string;
  env: NodeJS.ProcessEnv;
  endpointFile: string;
  harnesses: HarnessRegistry;
  sessions: Sessions;
  ownership: OwnershipTracker;
  masker: Masker;
  sink: EventSink;
  log: Logger;
}

export interface RunBasics extends NodeBasics {
  specs: ProjectSpecs;
  projects: Projects;
  runs: OpenRuns;
  environments: RunEnvironments;
  copies: VerifyCopies;
}

/** What the request handlers work with. */
export interface RunHandlerDeps extends RunBasics {
  jobs: Jobs;
  worktrees: Worktrees;
  checkouts: CheckoutPreparer;
  checkoutWatcher: CheckoutWatcher;
  progress: ProgressWatcher;
  endings: RunEndRecorder;
}
