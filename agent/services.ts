import { join } from 'node:path';
import type { Logger } from '../platform/log.js';
import type { AgentConfig } from '../protocol/config/agent.js';
import { CLONE_JOB } from '../protocol/requests/index.js';
import { checkHandlers, gateHandlers } from './checks/index.js';
import { doctorHandlers } from './environment/doctor-handlers.js';
import { environmentHandlers } from './environment/handlers.js';
import { ProjectSpecs } from './environment/index.js';
import type { HarnessRegistry } from './harness/index.js';
import { Jobs } from './jobs/index.js';
import type { EventSink, RequestHandler } from './link/index.js';
import { quoteDiff, reportHandlers, RunEndRecorder } from './reports/index.js';
import { milestoneHandlers, ProgressWatcher } from './repository/milestones/index.js';
import type { OwnershipTracker } from './repository/ownership/index.js';
import { Projects } from './repository/projects.js';
import { VerifyCopies } from './repository/results/index.js';
import { Worktrees } from './repository/worktrees/index.js';
import {
  CheckoutPreparer,
  CheckoutWatcher,
  jobHooks,
  lifecycleHandlers,
  OpenRuns,
  replayHandler,
  resultHandlers,
  RunEnvironments,
  runHandlers,
  sessionHandlers,
  transferHandlers,
} from './runs/index.js';
import type { Masker } from './secrets/index.js';
import type { Sessions } from './sessions/index.js';
import { serveTools } from './tools/index.js';

export const WORKTREES_FOLDER = 'worktrees';

export interface ServiceDeps {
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

export interface Services {
  handlers: RequestHandler[];
  jobs: Jobs;
  start(signal: AbortSignal): void;
}

/** Creates the node's services, and lists all its request handlers. */
export async function createServices(deps: ServiceDeps): Promise<Services> {
  const { config, path, env, endpointFile, harnesses, sessions, ownership, masker, sink, log } = deps;
  const specs = new ProjectSpecs(join(path, ProjectSpecs.FOLDER), env);
  const projects = new Projects(config.projects, (project) => specs.contextFolderOf(project));
  const runs = new OpenRuns(join(path, 'runs'));
  const environments = new RunEnvironments(join(path, 'ports'), projects, specs);
  const copies = new VerifyCopies(join(path, 'verify-copies'));
  const basics = { specs, projects, runs, environments, copies, sessions, ownership, masker, sink, log };

  const jobs = new Jobs(join(path, 'jobs'), jobHooks(basics), sink, log);
  await copies.removeUnused((jobId) => jobs.anyRunning(({ id }) => id === jobId));
  const hasJobs = (runId: string): boolean => jobs.runningOf(runId).length > 0;
  const worktrees = new Worktrees(join(path, WORKTREES_FOLDER), { ...basics, harness: harnesses, hasJobs });
  const checkouts = new CheckoutPreparer(projects, worktrees, specs, runs, ownership);
  const isInUse = (project: string, directory: string): boolean =>
    runs.isWorkingIn(directory) ||
    jobs.anyRunning((job) => job.project === project && job.id.startsWith(CLONE_JOB));
  const progress = new ProgressWatcher(join(path, 'progress'), { projects, isInUse, sink, log });
  const checkoutWatcher = new CheckoutWatcher({ ...basics, jobs });
  const endings = new RunEndRecorder(ownership, sink, log);
  const all = { ...basics, jobs, worktrees, checkouts, progress, checkoutWatcher, endings };
  const toolAnswers = await serveTools(endpointFile, all);

  const handlers = [
    ...lifecycleHandlers(all),
    ...runHandlers(all),
    ...sessionHandlers(all, (run) => quoteDiff(all, run)),
    ...resultHandlers(all),
    ...checkHandlers(all),
    ...gateHandlers(all),
    ...transferHandlers(all),
    ...reportHandlers({ ...all, harness: sessions }),
    ...environmentHandlers({ ...all, env }),
    ...milestoneHandlers(projects),
    ...doctorHandlers(projects, harnesses),
    replayHandler(all),
    toolAnswers,
  ];
  const start = (signal: AbortSignal): void => {
    void progress.watch(signal);
    void checkoutWatcher.watch(signal);
    void worktrees.sweep();
  };
  return { handlers, jobs, start };
}
