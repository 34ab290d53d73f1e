// The logic of the environment commands. The supervisor's sites call nodes; in halctl's local mode they read the disk.
import * as z from 'zod';
import { ErrorBody, HalError } from '../errors.js';
import { Drift, EnvCheck, Fix, type FixSelection, isSelected } from './report.js';

/** A project's current AGENT.md, and its diff against the rendered template. */
export const AgentMdFile = z.object({ content: z.string().nullable(), patch: z.string() });
export type AgentMdFile = z.infer<typeof AgentMdFile>;

/** The --node and --project filters of a command. */
export interface Choice {
  node?: string | undefined;
  project?: string | undefined;
}

/** One project on one machine. */
export interface Site {
  node: string;
  project: string;
  /** Applies the fixes that `order` selects, if any, and then checks the environment. */
  survey(order: FixSelection | null): Promise<{ check: EnvCheck; applied: Fix[] }>;
  readAgentMd(): Promise<AgentMdFile>;
}

const siteKey = { node: z.string(), project: z.string() };

/** The result from each site. One that is offline or slow does not hide the others. */
export interface SiteResults<Item> {
  items: Item[];
  failures: { node: string; project: string; error: ErrorBody }[];
}

export function siteResultsOf<Item>(item: z.ZodType<Item>): z.ZodType<SiteResults<Item>> {
  return z.object({ items: z.array(item), failures: z.array(z.object({ ...siteKey, error: ErrorBody })) });
}

export const Provisioned = EnvCheck.extend({
  applied: z.array(Fix).describe('What was written; with dryRun, what would be'),
});
export type Provisioned = z.infer<typeof Provisioned>;

export const AgentMdDiff = z.object({ ...siteKey, missing: z.boolean(), patch: z.string() });
export type AgentMdDiff = z.infer<typeof AgentMdDiff>;

export const DriftItem = Drift.extend(siteKey);
export type DriftItem = z.infer<typeof DriftItem>;

export function driftOf({ node, project, drift }: EnvCheck): DriftItem[] {
  return drift.map((item) => ({ node, project, ...item }));
}

/** Throws only if no site answers. */
async function onEach<Item>(sites: Site[], run: (site: Site) => Promise<Item>): Promise<SiteResults<Item>> {
  const outcomes = await Promise.allSettled(sites.map(run));
  const results: SiteResults<Item> = { items: [], failures: [] };
  for (const [index, { node, project }] of sites.entries()) {
    const outcome = outcomes[index];
    if (outcome?.status === 'fulfilled') results.items.push(outcome.value);
    else results.failures.push({ node, project, error: HalError.from(outcome?.reason).toBody() });
  }

  const [failure] = results.failures;
  if (failure && results.items.length === 0) throw HalError.fromBody(failure.error);
  return results;
}

export async function checkSites(sites: Site[]): Promise<SiteResults<EnvCheck>> {
  return onEach(sites, async (site) => (await site.survey(null)).check);
}

export async function provisionSites(
  sites: Site[],
  { dryRun, ...order }: FixSelection & { dryRun: boolean },
): Promise<SiteResults<Provisioned>> {
  return onEach(sites, async (site) => {
    const { check, applied } = await site.survey(dryRun ? null : order);
    return { ...check, applied: dryRun ? check.fixes.filter((fix) => isSelected(fix, order)) : applied };
  });
}

export async function diffSites(sites: Site[]): Promise<SiteResults<AgentMdDiff>> {
  return onEach(sites, async (site) => {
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
