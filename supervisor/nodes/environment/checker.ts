import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import {
  type EnvCheck,
  type Fix,
  type FixSelection,
  isSelected,
  SAFE_FIXES,
} from '../../../protocol/environment/report.js';
import { HalError } from '../../../protocol/errors.js';
import type { Node } from '../../../protocol/records/index.js';
import { checkEnvironment } from '../../../protocol/requests/index.js';
import { type Capability, type CoreServices, on, type Post } from '../../core/index.js';
import type { NodeTable } from '../fleet/table.js';
import { environmentChecked, nodeConnected, specChanged } from '../hooks.js';
import type { Hub } from '../hub/hub.js';
import type { Manifests } from '../manifest/manifests.js';
import { recordNewFindings } from './report-events.js';
import { ReportTable, type StoredReport } from './reports.js';

const SiteKey = z.object({ nodeId: z.string(), project: z.string() });
type SiteKey = z.infer<typeof SiteKey>;

export type CheckerDeps = CoreServices & { hub: Hub; nodes: NodeTable; manifests: Manifests };

/** Has nodes check their environments, and keeps what they find. */
export class EnvironmentChecker implements Capability {
  readonly hookHandlers = [
    on(nodeConnected, (nodeId) => this.queueChecksOf(this.deps.nodes.get(nodeId))),
    on(specChanged, (project) => {
      for (const { id } of this.deps.nodes.withProject(project)) this.queueCheck({ nodeId: id, project });
    }),
  ];
  readonly reports: ReportTable;
  private readonly postNow: Post<SiteKey>;
  private readonly postLater: Post<SiteKey>;

  constructor(private readonly deps: CheckerDeps) {
    const { store, outbox } = deps;
    this.reports = new ReportTable(store);
    this.postNow = outbox.kind('environment.check', SiteKey, (site) => this.checkAutomatically(site));
    this.postLater = outbox.kind('environment.recheck', SiteKey, (site) => this.checkAutomatically(site));
  }

  isCurrent({ check, specDigest }: StoredReport): boolean {
    return specDigest === this.deps.manifests.digestOf(check.project);
  }

  queueChecksOf(node: Node | undefined): void {
    if (!node) return;
    this.deps.store.transaction(() =>
      node.projects.forEach((project) => this.queueCheck({ nodeId: node.id, project })),
    );
  }

  /** Queues an automatic check. Provisioning then applies the safe fixes that it finds. */
  queueCheck(site: SiteKey, notBefore?: Date): void {
    const post = notBefore ? this.postLater : this.postNow;
    post(site, { destination: `environment/${site.nodeId}/${site.project}`, coalesce: true, notBefore });
  }

  /** Applies `fixes`, if given. What an automatic check finds is marked `toFix`; a person's check only looks. */
  async check(
    site: SiteKey,
    fixes: FixSelection | null,
    isAutomatic: boolean = false,
  ): Promise<{ check: EnvCheck; applied: Fix[] }> {
    const { store, events, hub, nodes, manifests } = this.deps;
    const { nodeId, project } = site;
    const [spec, specDigest] = [manifests.specOf(project), manifests.digestOf(project)];
    // A key of its own: one that joined a check under way could get the answer for an older spec.
    const { report, applied } = await hub.request(nodeId, checkEnvironment, randomUUID(), {
      project,
      spec,
      order: fixes,
    });

    const node = nodes.get(nodeId);
    const check = { project, node: node?.name ?? nodeId, at: new Date().toISOString(), ...report };
    store.transaction(() => {
      const before = this.reports.get(nodeId, project);
      const isDue = isAutomatic || before?.toFix === true || before?.specDigest !== specDigest;
      const toFix = isDue && report.fixes.some((fix) => isSelected(fix, SAFE_FIXES));
      this.reports.put({ nodeId, check, specDigest, toFix });
      recordNewFindings(events, { node, project }, before?.check, report);
      this.deps.hooks.call(environmentChecked, nodeId);
    });
    return { check, applied };
  }

  private async checkAutomatically(site: SiteKey): Promise<void> {
    try {
      await this.check(site, null, true);
    } catch (thrown) {
      const error = HalError.from(thrown);
      if (error.retryable) throw error;
      // A node that is away is checked when it returns.
      if (error.code !== 'node_offline')
        this.deps.log.error(site, `An environment cannot be checked: ${error.explanation}`);
    }
  }
}
