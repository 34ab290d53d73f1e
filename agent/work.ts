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
import { Jobs } from './jobs/index.js';
import type { EventSink, RequestHandler } from './link/index.js';
import { milestoneHandlers, ProgressWatch } from './milestones/index.js';
import {
  carryingHandlers,
  Checkouts,
  lifecycleHandlers,
  OpenRuns,
  retellingHandler,
  runHandlers,
  sessionHandlers,
} from './runs/index.js';
import type { Masker } from './secrets/index.js';
import type { Sessions } from './sessions/index.js';
import { serveTools } from './tools/index.js';
import { Projects } from './workspace/index.js';
import { Worktrees } from './worktrees/index.js';

export interface WorkParts {
  config: AgentConfig;
  /** The data folder. */
  path: string;
  env: NodeJS.ProcessEnv;
  endpointFile: string;
  harnesses: Harnesses;
  sessions: Sessions;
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
  const { config, path, env, endpointFile, harnesses, sessions, masker, sink, log } = parts;
  const specs = new ProjectSpecs(join(path, ProjectSpecs.FOLDER), env);
  const projects = new Projects(config.projects, (project) => specs.contextFolderOf(project));
  const jobs = new Jobs(join(path, 'jobs'), (project) => specs.environmentOf(project), sink, log);
  const runs = new OpenRuns(join(path, 'runs'));
  const worktrees = new Worktrees(join(path, 'worktrees'), { harness: harnesses, sink, log });
  const checkouts = new Checkouts(projects, worktrees, specs, runs);
  const isInUse = (project: string, directory: string): boolean =>
    runs.isWorkingIn(directory) ||
    jobs.anyRunning((job) => job.project === project && job.id.startsWith(CLONE_JOB));
  const progress = new ProgressWatch(join(path, 'progress'), { projects, isInUse, sink, log });
  const toolAnswers = await serveTools(endpointFile, { sessions, jobs, projects, runs, sink });

  const handlers = [
    ...lifecycleHandlers({
      projects,
      runs,
      checkouts,
      sessions,
      jobs,
      endings: new RunEndings(sink, log),
      worktrees,
      progress,
    }),
    ...runHandlers({ projects, runs, sessions, jobs }),
    ...sessionHandlers(runs, sessions, specs, (run) => quoteDiff({ projects, runs, masker }, run)),
    ...checkHandlers({ runs, sessions, jobs }),
    ...gateHandlers({ projects, runs, jobs }),
    ...carryingHandlers(runs, masker),
    ...accountHandlers({ projects, runs, harness: sessions, masker }),
    ...environmentHandlers({ projects, specs, jobs, sink, env }),
    ...milestoneHandlers(projects, masker),
    ...healthHandlers(projects, harnesses),
    retellingHandler({ runs, sessions, jobs }),
    toolAnswers,
  ];
  const start = (signal: AbortSignal): void => {
    void progress.watch(signal);
    void worktrees.sweep();
  };
  return { handlers, jobs, start };
}
