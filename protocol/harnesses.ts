// The capabilities that a node reports for each harness, and what they mean for a run.
import * as z from 'zod';
import { HalError } from './errors.js';
import type { PermissionRule } from './permissions/rules.js';
import type { Role } from './roles/role.js';
import { didYouMean } from './text.js';

/** Every node has it, and a run gets it unless another is named. */
export const DEFAULT_HARNESS = 'opencode';

export const harnessName = z
  .string()
  .regex(/^[a-z\d][a-z\d_-]{0,39}$/, 'must be lower-case letters, digits, - and _, as in claude');

/** A capability that a node does not report counts as missing. */
const flag = (meaning: string): z.ZodDefault<z.ZodBoolean> => z.boolean().default(false).describe(meaning);

export const HarnessCapabilities = z.object({
  guardsTools: flag("Each tool call is cleared against the run's role and the project's permissions"),
  budgetWithinTurn: flag('Each model call is cleared against the budgets'),
  promptWhileBusy: flag('A message joins a busy turn'),
  keepsAnchors: flag('The anchors are in the context after each compaction'),
});
export type HarnessCapabilities = z.infer<typeof HarnessCapabilities>;

export const HarnessInfo = z.object({
  name: z.string().max(200),
  version: z.string().max(200).nullable(),
  problem: z.string().nullable().describe('Why it is unavailable'),
  capabilities: HarnessCapabilities.nullable().describe('Null until it has answered once'),
});
export type HarnessInfo = z.infer<typeof HarnessInfo>;

/** Assumed for a node that reports no harnesses. If it lacks this one too, the run fails to start. */
export const ASSUMED_HARNESSES: HarnessInfo[] = [
  { name: DEFAULT_HARNESS, version: null, problem: null, capabilities: null },
];

export function findHarness(offers: HarnessInfo[], name: string): HarnessInfo | undefined {
  return offers.find((offer) => offer.name === name);
}

export function unknownHarness(name: string, where: string, known: string[]): HalError {
  const hint =
    didYouMean(name, known) ??
    `There is ${known.join(', ')}. Others go under \`harnesses\` in an agent's config.`;
  return new HalError('unknown_harness', `There is no harness "${name}" on ${where}.`, hint);
}

function isRestricted({ edit, paths, shell, permissions }: Role): boolean {
  return !edit || paths !== null || shell !== 'any' || binds(permissions);
}

export function binds(rules: PermissionRule[]): boolean {
  return rules.some(({ action }) => action !== 'allow');
}

/** Returns an error if the harness is unavailable, or cannot enforce the role's limits. */
export function harnessMismatch(
  { name, problem, capabilities }: HarnessInfo,
  role: Role | null,
): HalError | undefined {
  if (problem !== null) return new HalError('harness_unavailable', problem);
  if (!role || !isRestricted(role) || (capabilities?.guardsTools ?? true)) return undefined;
  return new HalError(
    'harness_unfit',
    `The harness ${name} cannot hold a session to the limits of the role ${role.name}.`,
  );
}

/** A warning for each capability that the harness lacks. */
export function caveatsOf({ name, capabilities }: HarnessInfo, hasRules: boolean): string[] {
  if (!capabilities) return [];
  const warnings: Record<keyof HarnessCapabilities, string | false> = {
    guardsTools: hasRules && `On ${name}, the project's permissions bind only the calls that it asks about.`,
    budgetWithinTurn: `On ${name}, budgets hold within a turn only by an estimate, and can be passed.`,
    promptWhileBusy: `On ${name}, an injected message waits for the end of the turn.`,
    keepsAnchors: `On ${name}, a compaction may go unseen and take the anchors with it.`,
  };
  return HarnessCapabilities.keyof().options.flatMap((key) => (!capabilities[key] && warnings[key]) || []);
}

export function describeHarness({ name, version, problem }: HarnessInfo): string {
  return problem === null ? [name, version].filter(Boolean).join(' ') : `${name} (unavailable)`;
}
