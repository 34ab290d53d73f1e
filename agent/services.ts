import { join } from 'node:path';
import { CLONE_JOB } from '../protocol/requests/index.js';
import { checkHandlers, gateHandlers } from './checks/index.js';
import { doctorHandlers } from './environment/doctor-handlers.js';
import { environmentHandlers } from './environment/handlers.js';
import { ProjectSpecs } from './environment/index.js';
import { Jobs } from './jobs/index.js';
import type { RequestHandler } from './link/index.js';
import { reportHandlers, RunEndRecorder } from './reports/index.js';
import { milestoneHandlers, ProgressWatcher } from './repository/milestones/index.js';
import { Projects } from './repository/projects.js';
import { VerifyCopies } from './repository/results/index.js';
import { Worktrees } from './repository/worktrees/index.js';
import {
  CheckoutPreparer,
  CheckoutWatcher,
  endLeftoverWrites,
  jobHooks,
  lifecycleHandlers,
  type NodeBasics,
  OpenRuns,
  repairHandler,
  replayHandler,
  resultHandlers,
  RunEnvironments,
  runHandlers,
  sessionHandlers,
  transferHandlers,
} from './runs/index.js';
import type { Prunable } from './storage/keep-pruning.js';
import { serveTools } from './tools/index.js';

export const WORKTREES_FOLDER = 'worktrees';

export interface Services {
  handlers: RequestHandler[];
  jobs: Jobs;
  prunable: Prunable[];
  /** Of the runs, sessions and jobs. */
  openIds(): string[];
  start(signal: AbortSignal): void;
}

/** Creates the node's services, and lists all its request handlers. */
export async function createServices(deps: NodeBasics): Promise<Services> {
  const { config, path, env, endpointFile, harnesses, sessions, ownership, sink, log } = deps;
  const specs = new ProjectSpecs(join(path, ProjectSpecs.FOLDER), env);
  const projects = new Projects(config.projects, (project) => specs.contextFolderOf(project));
  const runs = new OpenRuns(join(path, 'runs'));
  const environments = new RunEnvironments(join(path, 'ports'), projects, specs);
  const copies = new VerifyCopies(join(path, 'verify-copies'));
  const basics = { ...deps, specs, projects, runs, environments, copies };

  const jobs = new Jobs(join(path, 'jobs'), jobHooks(basics), sink, log);
  await jobs.endLost();
  // A crash may have left a copy before its job began. That of a finished job may hold fixes that are still to be applied.
  await copies.removeUnused((jobId) => {
    const runId = jobs.runIdOf(jobId);
    return runId !== null && !runs.hasEnded(runId);
  });
  const hasJobs = (runId: string): boolean => jobs.runningOf(runId).length > 0;
  const worktrees = new Worktrees(join(path, WORKTREES_FOLDER), { ...basics, harness: harnesses, hasJobs });
  const checkouts = new CheckoutPreparer({ ...basics, worktrees });
  const isInUse = (project: string, directory: string): boolean =>
    runs.isWorkingIn(directory) ||
    jobs.anyRunning((job) => job.project === project && job.id.startsWith(CLONE_JOB));
  const progress = new ProgressWatcher(join(path, 'progress'), { projects, isInUse, sink, log });
  const checkoutWatcher = new CheckoutWatcher({ ...basics, jobs });
  const endings = new RunEndRecorder(ownership, sink, log);
  const all = { ...basics, jobs, worktrees, checkouts, progress, checkoutWatcher, endings };
  await endLeftoverWrites(all);
  const toolAnswers = await serveTools(endpointFile, all);

  const handlers = [
    ...lifecycleHandlers(all),
    ...runHandlers(all),
    ...sessionHandlers(all),
    ...resultHandlers(all),
    ...checkHandlers(all),
    ...gateHandlers(all),
    ...transferHandlers(all),
    ...reportHandlers({ ...all, harness: sessions }),
    ...environmentHandlers(all),
    ...milestoneHandlers(projects),
    ...doctorHandlers(all),
    replayHandler(all),
    repairHandler(all),
    toolAnswers,
  ];
  const start = (signal: AbortSignal): void => {
    void progress.watch(signal);
    void checkoutWatcher.watch(signal);
    void worktrees.sweep();
  };
  const openIds = (): string[] => [
    ...runs.list().map(({ runId }) => runId),
    ...sessions.openIds,
    ...jobs.runningIds,
  ];
  return { handlers, jobs, prunable: [runs, jobs, worktrees], openIds, start };
}
