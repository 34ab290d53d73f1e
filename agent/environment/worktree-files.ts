import { SAFE_FIXES } from '../../protocol/environment/report.js';
import type { ProjectSpec } from '../../protocol/environment/spec.js';
import { surveyProject } from './survey.js';

const NO_PROBES = {
  runtimes: {},
  androidSdk: null,
  tools: [],
  nativeLibs: [],
  minFreeDiskGb: null,
  hooks: [],
};

/** The safe fixes for a worktree, which shares its machine and its hooks with the project's own directory. */
export async function writeProjectFiles(directory: string, spec: ProjectSpec | null): Promise<void> {
  if (spec) await surveyProject({ directory, spec: { ...spec, ...NO_PROBES }, env: process.env }, SAFE_FIXES);
}
