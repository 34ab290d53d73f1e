import { KeyedMutex } from '../../platform/keyed-mutex.js';
import * as requests from '../../protocol/requests/index.js';
import { AGENT_MD } from '../../protocol/environment/names.js';
import {
  type EnvReport,
  type Fix,
  type FixSelection,
  writesFile,
} from '../../protocol/environment/report.js';
import type { ProjectSpec } from '../../protocol/environment/spec.js';
import { agentMdUpdated, provisionComplete } from '../../protocol/events/index.js';
import { type RequestHandler, serve } from '../link/index.js';
import type { RunHandlerDeps } from '../runs/index.js';
import { compareAgentMd } from './files/agent-md.js';
import { installJobOf } from './installs/needs.js';
import { surveyProject } from './survey.js';

const INSTALL_TIMEOUT_MS = 4 * 60 * 60 * 1000;

const NON_INTERACTIVE = { DEBIAN_FRONTEND: 'noninteractive', GIT_TERMINAL_PROMPT: '0' };

export function environmentHandlers({ projects, specs, jobs, sink, env }: RunHandlerDeps): RequestHandler[] {
  const locks = new KeyedMutex();

  /** Serialized for each project, so that reports arrive in order. */
  async function survey(
    project: string,
    spec: ProjectSpec | null,
    order: FixSelection | null,
  ): Promise<{ report: EnvReport; applied: Fix[] }> {
    const directory = projects.directoryOf(project);
    specs.put(project, spec);

    return locks.runExclusive(project, () => {
      const isCloning = jobs.anyRunning(
        (job) => job.project === project && job.id.startsWith(requests.CLONE_JOB),
      );
      return surveyProject({ directory, spec, env, isCloning }, order);
    });
  }

  return [
    serve(requests.checkEnvironment, async ({ project, spec, order }) => {
      const { report, applied } = await survey(project, spec, order);
      for (const fix of applied.filter(writesFile))
        if (fix.file === AGENT_MD) sink.emit(agentMdUpdated, { project }, fix);
      if (applied.length > 0) sink.emit(provisionComplete, { project }, { fixes: applied, installed: null });
      return { report, applied };
    }),

    serve(requests.readAgentMd, ({ project, spec }) =>
      compareAgentMd(projects.directoryOf(project), spec.agentMd),
    ),

    serve(requests.startInstall, async ({ project, spec, jobId, digest }) => {
      if (jobs.has(jobId)) return { started: true };
      const { report } = await survey(project, spec, null);
      const need = [...report.needs, ...report.unanswered].find((candidate) => candidate.digest === digest);
      if (!need?.command || need.awaitsRepository) return { started: false };

      jobs.start({
        id: jobId,
        runId: null,
        project,
        ...installJobOf(need.package, need.command, { spec, directory: projects.directoryOf(project) }),
        timeoutMs: INSTALL_TIMEOUT_MS,
        variables: NON_INTERACTIVE,
      });
      return { started: true };
    }),
  ];
}
