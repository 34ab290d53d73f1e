// The environment commands, over projects wherever they are. The supervisor asks nodes, and halctl's local mode looks itself.
import * as z from 'zod';
import { ErrorBody, HalError } from '../errors.js';
import { Drift, EnvCheck, Fix, type FixOrder, isOrdered } from './report.js';

/** A project's AGENT.md as it stands, and the patch that leads to it from the template. */
export const AgentMdFile = z.object({ content: z.string().nullable(), patch: z.string() });
export type AgentMdFile = z.infer<typeof AgentMdFile>;

/** Which sites a command is about, as typed. */
export interface Choice {
  node?: string | undefined;
  project?: string | undefined;
}

/** One project on one machine. */
export interface Site {
  node: string;
  project: string;
  /** Applies the ordered fixes, if any, and checks. */
  survey(order: FixOrder | null): Promise<{ check: EnvCheck; applied: Fix[] }>;
  readAgentMd(): Promise<AgentMdFile>;
}

const where = { node: z.string(), project: z.string() };

/** What each site answered. One that is offline or slow does not hide the others. */
export interface Answers<Item> {
  items: Item[];
  failures: { node: string; project: string; error: ErrorBody }[];
}

export function answersOf<Item>(item: z.ZodType<Item>): z.ZodType<Answers<Item>> {
  return z.object({ items: z.array(item), failures: z.array(z.object({ ...where, error: ErrorBody })) });
}

export const Provisioned = EnvCheck.extend({
  applied: z.array(Fix).describe('What was written; with dryRun, what would be'),
});
export type Provisioned = z.infer<typeof Provisioned>;

export const AgentMdDiff = z.object({ ...where, missing: z.boolean(), patch: z.string() });
export type AgentMdDiff = z.infer<typeof AgentMdDiff>;

export const DriftItem = Drift.extend(where);
export type DriftItem = z.infer<typeof DriftItem>;

export function driftOf({ node, project, drift }: EnvCheck): DriftItem[] {
  return drift.map((item) => ({ node, project, ...item }));
}

/** Throws only if no site answers. */
async function askEach<Item>(sites: Site[], ask: (site: Site) => Promise<Item>): Promise<Answers<Item>> {
  const outcomes = await Promise.allSettled(sites.map(ask));
  const answers: Answers<Item> = { items: [], failures: [] };
  for (const [index, { node, project }] of sites.entries()) {
    const outcome = outcomes[index];
    if (outcome?.status === 'fulfilled') answers.items.push(outcome.value);
    else answers.failures.push({ node, project, error: HalError.from(outcome?.reason).toBody() });
  }

  const [failure] = answers.failures;
  if (failure && answers.items.length === 0) throw HalError.fromBody(failure.error);
  return answers;
}

export async function checkSites(sites: Site[]): Promise<Answers<EnvCheck>> {
  return askEach(sites, async (site) => (await site.survey(null)).check);
}

export async function provisionSites(
  sites: Site[],
  { dryRun, ...order }: FixOrder & { dryRun: boolean },
): Promise<Answers<Provisioned>> {
  return askEach(sites, async (site) => {
    const { check, applied } = await site.survey(dryRun ? null : order);
    return { ...check, applied: dryRun ? check.fixes.filter((fix) => isOrdered(fix, order)) : applied };
  });
}

export async function diffSites(sites: Site[]): Promise<Answers<AgentMdDiff>> {
  return askEach(sites, async (site) => {
    const { content, patch } = await site.readAgentMd();
    return { node: site.node, project: site.project, missing: content === null, patch };
  });
}

export function notInManifest(project: string): HalError {
  return new HalError(
    'unknown_project',
    `The manifest has no entry for "${project}", so Hal keeps no AGENT.md for it.`,
    `Add ${JSON.stringify(project)}: {} to its projects for the default one.`,
  );
}

export async function agentMdOf(site: Site): Promise<string> {
  const { content } = await site.readAgentMd();
  if (content !== null) return content;
  const message = `${site.project} has no AGENT.md on ${site.node}.`;
  throw new HalError('unknown_target', message, '`halctl agent-md sync` writes it.');
}
