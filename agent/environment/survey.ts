import { nearestFolder } from '../../platform/repository.js';
import { AGENT_MD, DISK, REPOSITORY } from '../../protocol/environment/names.js';
import {
  type EnvReport,
  type Fix,
  type FixSelection,
  isSelected,
  SAFE_FIXES,
  statusOf,
} from '../../protocol/environment/report.js';
import type { ProjectSpec } from '../../protocol/environment/spec.js';
import { messageOf } from '../../protocol/errors.js';
import { oneLine } from '../../protocol/text.js';
import { ManagedCheckout } from './files/managed-checkout.js';
import { checkAgentMd, checkDoc, checkHook, checkNote, NOTE_FILES } from './files/project-files.js';
import { type Finding, finding } from './finding.js';
import { needsOf } from './installs/needs.js';
import { checkAndroidSdk, checkNdk, NDK } from './probes/android.js';
import { checkDisk } from './probes/disk.js';
import { checkNativeLib } from './probes/native-libs.js';
import { Prober } from './probes/prober.js';
import { checkRuntime, checkTool } from './probes/programs.js';
import { checkBranch, checkRemote, checkRepository } from './repository.js';
import { checkVariables, foldersOf, variablesOf } from './variables.js';

export interface SurveyOptions {
  directory: string;
  /** A project that the manifest leaves out only has to be a repository. */
  spec: ProjectSpec | null;
  env: NodeJS.ProcessEnv;
  isCloning?: boolean;
  probeLimitMs?: number;
}

type Check = [category: string, name: string, runCheck: () => Finding | Promise<Finding>];

/** Checks one project's environment on this machine, and applies the fixes that `order` selects. */
export async function surveyProject(
  survey: SurveyOptions,
  order: FixSelection | null,
): Promise<{ report: EnvReport; applied: Fix[] }> {
  const { directory, spec, env, isCloning = false, probeLimitMs } = survey;
  const prober = new Prober({ ...env, ...variablesOf(spec, env) }, nearestFolder(directory), probeLimitMs);
  const repository = await runCheck(['git', REPOSITORY, () => checkRepository(directory, spec, isCloning)]);
  const ofMachine = Promise.all((spec ? machineChecks(spec, directory, prober) : []).map(runCheck));

  const applied: Fix[] = [];
  const ofRepository: Finding[] = [];
  const hasFiles = spec !== null && repository.check.status === 'pass';
  for (const check of hasFiles ? repositoryChecks(spec, await ManagedCheckout.open(directory)) : []) {
    ofRepository.push(await runCheckAndFix(check, order, applied));
  }

  const findings = [
    repository,
    ...(await ofMachine),
    ...(spec ? checkVariables(spec, directory) : []),
    ...ofRepository,
  ];
  const checks = findings.map(({ check }) => check);
  const report = {
    status: statusOf(checks),
    checks,
    drift: findings.flatMap(({ drift }) => drift ?? []),
    fixes: findings.flatMap(({ fixes = [] }) => fixes.map(({ plan }) => plan)),
    ...(await needsOf(findings, survey, prober)),
  };
  return { report, applied };
}

/** The safe fixes for a worktree, which shares its machine and its hooks with the project's own directory. */
export async function writeProjectFiles(directory: string, spec: ProjectSpec | null): Promise<void> {
  if (!spec) return;
  for (const check of repositoryChecks({ ...spec, hooks: [] }, await ManagedCheckout.open(directory)))
    await runCheckAndFix(check, SAFE_FIXES, []);
}

function machineChecks(spec: ProjectSpec, directory: string, prober: Prober): Check[] {
  const { runtimes, androidSdk, tools, nativeLibs, minFreeDiskGb } = spec;
  const checks: Check[] = [];
  for (const [name, range] of Object.entries(runtimes)) {
    checks.push([
      'runtime',
      name,
      () => (name === NDK ? checkNdk(range, prober) : checkRuntime(name, range, directory, prober)),
    ]);
  }
  if (androidSdk) checks.push(['runtime', 'android_sdk', () => checkAndroidSdk(androidSdk, prober)]);
  for (const name of tools) checks.push(['tool', name, () => checkTool(name, prober)]);
  for (const name of nativeLibs)
    checks.push(['native_lib', name, () => checkNativeLib(name, foldersOf(spec), prober)]);
  if (minFreeDiskGb !== null) checks.push(['disk', DISK, () => checkDisk(minFreeDiskGb, directory, prober)]);
  return checks;
}

function repositoryChecks(spec: ProjectSpec, checkout: ManagedCheckout): Check[] {
  const { remote, branch, docs, hooks } = spec;
  const checks: Check[] = [['agent_config', AGENT_MD, () => checkAgentMd(spec, checkout)]];
  for (const name of NOTE_FILES) checks.push(['context', name, () => checkNote(name, spec, checkout)]);
  for (const doc of docs) checks.push(['docs', doc.name, () => checkDoc(doc, checkout)]);
  if (remote) checks.push(['git', 'remote', () => checkRemote(checkout.directory, remote)]);
  if (branch) checks.push(['git', 'branch', () => checkBranch(checkout.directory, branch)]);
  for (const hook of hooks) checks.push(['git', hook.name, () => checkHook(hook, checkout)]);
  return checks;
}

/** A check that throws becomes a failed finding, and the others still run. */
async function runCheck([category, name, check]: Check): Promise<Finding> {
  try {
    return await check();
  } catch (error) {
    return finding({ category, name, expected: 'readable' }, 'fail', oneLine(messageOf(error), 300));
  }
}

async function runCheckAndFix(check: Check, order: FixSelection | null, applied: Fix[]): Promise<Finding> {
  const { fixes = [], ...found } = await runCheck(check);
  const isDue = ({ plan }: { plan: Fix }): boolean => order !== null && isSelected(plan, order);
  if (!fixes.some(isDue)) return { ...found, fixes };
  try {
    for (const fix of fixes.filter(isDue)) applied.push(await fix.apply());
  } catch (error) {
    const actual = `${found.check.actual}, and cannot be written: ${oneLine(messageOf(error), 300)}`;
    return { ...found, check: { ...found.check, actual } };
  }
  // A fix that did not last is not offered again at once, which would loop.
  const after = await runCheck(check);
  return { ...after, fixes: after.fixes?.filter((fix) => !isDue(fix)) };
}
