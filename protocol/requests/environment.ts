import * as z from 'zod';
import { REPOSITORY } from '../environment/names.js';
import { AgentMdFile } from '../environment/operations.js';
import { EnvReport, Fix, FixSelection } from '../environment/report.js';
import { ProjectSpec } from '../environment/spec.js';
import { defineRequest, id } from './definition.js';

/** Each request carries the project's spec, or null if it has none, so that a node never uses a stale one. */
const forProject = z.object({ project: z.string(), spec: ProjectSpec.nullable() });

/** Stores the spec for later sessions and jobs, applies the fixes that `order` selects, and checks the environment. */
export const checkEnvironment = defineRequest({
  name: 'environment.survey',
  args: forProject.extend({ order: FixSelection.nullable() }),
  result: z.object({ report: EnvReport, applied: z.array(Fix) }),
  repeatable: true,
});

export const readAgentMd = defineRequest({
  name: 'environment.agentMd',
  args: forProject.extend({ spec: ProjectSpec }),
  result: AgentMdFile,
  repeatable: true,
});

/** The command is not sent: the node derives it from its own check, and runs it only if it has the approved digest. */
export const startInstall = defineRequest({
  name: 'environment.install',
  args: forProject.extend({ jobId: id, digest: z.string() }),
  /** True if the job now exists. False if no need has that digest, or the need has no command to run yet. */
  result: z.object({ started: z.boolean() }),
});

export const CLONE_JOB = 'clone-';

export function installJobId(name: string, approvalId: string): string {
  return `${name === REPOSITORY ? CLONE_JOB : 'install-'}${approvalId}`;
}

export function approvalOfJob(jobId: string): string | undefined {
  return /^(?:clone|install)-(.+)$/.exec(jobId)?.[1];
}
