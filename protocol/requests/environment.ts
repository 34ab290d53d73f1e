import * as z from 'zod';
import { REPOSITORY } from '../environment/names.js';
import { AgentMdFile } from '../environment/operations.js';
import { EnvReport, Fix, FixOrder } from '../environment/report.js';
import { ProjectSpec } from '../environment/spec.js';
import { defineRequest, id } from './definition.js';

/** Each carries the project's spec, or null if the manifest has none, so that a node never acts on an old one. */
const forProject = z.object({ project: z.string(), spec: ProjectSpec.nullable() });

/** The node keeps the spec for the project's next sessions and jobs, applies the ordered fixes, and checks. */
export const surveyEnvironment = defineRequest({
  name: 'environment.survey',
  args: forProject.extend({ order: FixOrder.nullable() }),
  result: z.object({ report: EnvReport, applied: z.array(Fix) }),
  repeatable: true,
});

export const readAgentMd = defineRequest({
  name: 'environment.agentMd',
  args: forProject.extend({ spec: ProjectSpec }),
  result: AgentMdFile,
  repeatable: true,
});

/** The node runs only a command that its own check arrives at, and only if that has the digest which was approved. */
export const startInstall = defineRequest({
  name: 'environment.install',
  args: forProject.extend({ jobId: id, digest: z.string() }),
  result: z.object({ started: z.boolean() }),
});

export const CLONE_JOB = 'clone-';

export function installJobId(name: string, approvalId: string): string {
  return `${name === REPOSITORY ? CLONE_JOB : 'install-'}${approvalId}`;
}

export function approvalOfJob(jobId: string): string | undefined {
  return /^(?:clone|install)-(.+)$/.exec(jobId)?.[1];
}
