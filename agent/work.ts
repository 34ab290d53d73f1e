import { join } from 'node:path';
import type { Logger } from '../platform/log.js';
import type { AgentConfig } from '../protocol/config/agent.js';
import { CLONE_JOB } from '../protocol/requests.js';
import { accountHandlers, quoteDiff, RunEndings } from './account/index.js';
import { checkHandlers, gateHandlers } from './checks/index.js';
import { environmentHandlers } from './environment/handlers.js';
import { ProjectSpecs } from './environment/index.js';
import type { Harnesses } from './harness/index.js';
import { healthHandlers } from './health.js';
import { jobHooks } from './job-hooks.js';
import { Jobs } from './jobs/index.js';
import type { EventSink, RequestHandler } from './link/index.js';
import { milestoneHandlers, ProgressWatch } from './milestones/index.js';
import type { Ownership } from './ownership/index.js';
import { resultHandlers, VerifyCopies } from './results/index.js';
import {
  carryingHandlers,
  Checkouts,
  CheckoutWatch,
  lifecycleHandlers,
  OpenRuns,
  retellingHandler,
  RunEnvironments,
  runHandlers,
  sessionHandlers,
} from './runs/index.js';
import type { Masker } from './secrets/index.js';
import type { Sessions } from './sessions/index.js';
import { serveTools } from './tools/index.js';
import { Projects } from './workspace/index.js';
import { Worktrees } from './worktrees/index.js';

/** Their place in the data folder. */
export const WORKTREES = 'worktrees';

export interface WorkParts {
  config: AgentConfig;
  /** The data folder. */
  path: string;
  env: NodeJS.ProcessEnv;
  endpointFile: string;
  harnesses: Harnesses;
  sessions: Sessions;
  ownership: Ownership;
  masker: Masker;
  sink: EventSink;
  log: Logger;
}

export interface Work {
  handlers: RequestHandler[];
  jobs: Jobs;
  start(signal: AbortSignal): void;
}

/** All that the node does for its supervisor. Each folder's request handlers are listed here once. */
export async function assembleWork(parts: WorkParts): Promise<Work> {
  const { config, path, env, endpointFile, harnesses, sessions, ownership, masker, sink, log } = parts;
  const specs = new ProjectSpecs(join(path, ProjectSpecs.FOLDER), env);
  const projects = new Projects(config.projects, (project) => specs.contextFolderOf(project));
  const runs = new OpenRuns(join(path, 'runs'));
  const environments = new RunEnvironments(join(path, 'ports'), projects, specs);
  const copies = new VerifyCopies(join(path, 'verify-copies'));
  const basics = { specs, projects, runs, environments, copies, sessions, ownership, masker, sink, log };

  const jobs = new Jobs(join(path, 'jobs'), jobHooks(basics), sink, log);
  await copies.removeUnused((jobId) => jobs.anyRunning(({ id }) => id === jobId));
  const hasJobs = (runId: string): boolean => jobs.runningOf(runId).length > 0;
  const worktrees = new Worktrees(join(path, WORKTREES), { ...basics, harness: harnesses, hasJobs });
  const checkouts = new Checkouts(projects, worktrees, specs, runs, ownership);
  const isInUse = (project: string, directory: string): boolean =>
    runs.isWorkingIn(directory) ||
    jobs.anyRunning((job) => job.project === project && job.id.startsWith(CLONE_JOB));
  const progress = new ProgressWatch(join(path, 'progress'), { projects, isInUse, sink, log });
  const watch = new CheckoutWatch({ ...basics, jobs });
  const all = { ...basics, jobs, worktrees, checkouts, progress, watch };
  const toolAnswers = await serveTools(endpointFile, all);

  const handlers = [
    ...lifecycleHandlers({ ...all, endings: new RunEndings(ownership, sink, log) }),
    ...runHandlers(all),
    ...sessionHandlers(all, (run) => quoteDiff(all, run)),
    ...resultHandlers(all),
    ...checkHandlers(all),
    ...gateHandlers(all),
    ...carryingHandlers(all),
    ...accountHandlers({ ...all, harness: sessions }),
    ...environmentHandlers({ ...all, env }),
    ...milestoneHandlers(projects),
    ...healthHandlers(projects, harnesses),
    retellingHandler(all),
    toolAnswers,
  ];
  const start = (signal: AbortSignal): void => {
    void progress.watch(signal);
    void watch.watch(signal);
    void worktrees.sweep();
  };
  return { handlers, jobs, start };
}
