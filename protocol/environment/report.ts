import * as z from 'zod';
import { REPOSITORY } from './names.js';

export const CheckItem = z.object({
  category: z
    .string()
    .describe('runtime, tool, env_var, agent_config, context, git, docs, native_lib or disk'),
  name: z.string(),
  expected: z.string(),
  actual: z.string(),
  status: z.enum(['pass', 'fail', 'warn']).catch('warn'),
});
export type CheckItem = z.infer<typeof CheckItem>;

export const Drift = z.object({
  file: z.string(),
  type: z.enum(['missing', 'outdated', 'modified']).catch('modified'),
  detail: z.string(),
});
export type Drift = z.infer<typeof Drift>;

/** A file that Hal would write, or has written. Only `--force` makes it `replace` a person's edit. */
export const Fix = z.object({
  file: z.string(),
  action: z
    .enum(['create', 'update', 'replace', 'unexclude', 'exclude'])
    .catch('update')
    .describe('The last two change only .git/info/exclude'),
  copy: z.string().optional().describe('Where the replaced file is kept'),
});
export type Fix = z.infer<typeof Fix>;

/** Something that a node lacks, and that needs an admin to provide or approve. */
export const Need = z.object({
  package: z.string(),
  reason: z.string(),
  command: z.string().nullable().describe('Null if Hal knows none, so that a person has to see to it'),
  obstacle: z.string().nullable().describe('The privilege that the agent lacks for the command'),
  awaitsRepository: z
    .boolean()
    .default(false)
    .describe("The command runs in the project's repository, which is not there yet"),
  digest: z.string().describe('Names the package with its exact command'),
  evidence: z.string().describe('Changes when the finding does'),
});
export type Need = z.infer<typeof Need>;

export const NO_COMMAND = 'Hal knows no command for it. Give one under `install` in the manifest.';

export const EnvReport = z.object({
  status: z.enum(['ready', 'degraded', 'missing']),
  checks: z.array(CheckItem),
  drift: z.array(Drift),
  fixes: z.array(Fix),
  needs: z.array(Need),
  unanswered: z.array(Need).default([]).describe('What may be needed or not, as a probe ran out of time'),
});
export type EnvReport = z.infer<typeof EnvReport>;

export const EnvCheck = z.object({
  project: z.string(),
  node: z.string(),
  at: z.string().describe('ISO 8601, UTC'),
  ...EnvReport.shape,
});
export type EnvCheck = z.infer<typeof EnvCheck>;

/** Which fixes to apply: the safe ones, with `force` the others too, and with `only` just that file's. */
export const FixSelection = z.object({ force: z.boolean(), only: z.string().optional() });
export type FixSelection = z.infer<typeof FixSelection>;

export const SAFE_FIXES: FixSelection = { force: false };

export function isSelected({ file, action }: Fix, { force, only }: FixSelection): boolean {
  return (force || action !== 'replace') && (only === undefined || only === file);
}

export function writesFile({ action }: Fix): boolean {
  return action !== 'unexclude' && action !== 'exclude';
}

export function isRepositoryCheck({ category, name }: CheckItem): boolean {
  return category === 'git' && name === REPOSITORY;
}

export function statusOf(checks: CheckItem[]): EnvReport['status'] {
  if (checks.some(({ status }) => status === 'fail')) return 'missing';
  return checks.some(({ status }) => status === 'warn') ? 'degraded' : 'ready';
}

export function describeCheck({ name, expected, actual }: CheckItem): string {
  return `${name}: ${actual} (wanted: ${expected})`;
}

export function describeFix({ file, action, copy }: Fix): string {
  if (action === 'unexclude') return `let git see the edited ${file}`;
  if (action === 'exclude') return `exclude ${file} from git again`;
  return `${action} ${file}${copy === undefined ? '' : ` (the old one is ${copy})`}`;
}
