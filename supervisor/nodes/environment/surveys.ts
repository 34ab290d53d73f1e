import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import type { Logger } from '../../../platform/log.js';
import {
  type EnvCheck,
  type Fix,
  type FixSelection,
  isOrdered,
  SAFE_FIXES,
} from '../../../protocol/environment/report.js';
import { HalError } from '../../../protocol/errors.js';
import type { Node } from '../../../protocol/records/index.js';
import { checkEnvironment } from '../../../protocol/requests/index.js';
import {
  type Capability,
  type EventLog,
  type HookHandler,
  type Hooks,
  on,
  type Outbox,
  type Post,
  type Store,
} from '../../core/index.js';
import type { NodeTable } from '../fleet/table.js';
import { environmentChecked, nodeConnected, specChanged } from '../hooks.js';
import type { Hub } from '../hub/hub.js';
import type { Manifests } from '../manifest/manifests.js';
import { recordNewFindings } from './report-events.js';
import { ReportTable, type StoredReport } from './reports.js';

const Place = z.object({ nodeId: z.string(), project: z.string() });
type Place = z.infer<typeof Place>;

export interface SurveyDeps {
  store: Store;
  hooks: Hooks;
  events: EventLog;
  outbox: Outbox;
  hub: Hub;
  nodes: NodeTable;
  manifests: Manifests;
  log: Logger;
}

/** Has nodes check their environments, and keeps what they find. */
export class Surveys implements Capability {
  readonly hookHandlers: HookHandler[];
  readonly reports: ReportTable;
  private readonly postNow: Post<Place>;
  private readonly postLater: Post<Place>;

  constructor(private readonly deps: SurveyDeps) {
    const { store, outbox, nodes } = deps;
    this.reports = new ReportTable(store);
    this.postNow = outbox.kind('environment.check', Place, (place) => this.checkByItself(place));
    this.postLater = outbox.kind('environment.recheck', Place, (place) => this.checkByItself(place));

    this.hookHandlers = [
      on(nodeConnected, (nodeId) => this.orderChecksOf(nodes.get(nodeId))),
      on(specChanged, (project) => {
        for (const { id } of nodes.withProject(project)) this.orderCheck({ nodeId: id, project });
      }),
    ];
  }

  isCurrent({ check, specDigest }: StoredReport): boolean {
    return specDigest === this.deps.manifests.digestOf(check.project);
  }

  orderChecksOf(node: Node | undefined): void {
    if (!node) return;
    this.deps.store.transaction(() =>
      node.projects.forEach((project) => this.orderCheck({ nodeId: node.id, project })),
    );
  }

  /** Orders a node's own check, whose findings are then mended. */
  orderCheck(place: Place, notBefore?: Date): void {
    const post = notBefore ? this.postLater : this.postNow;
    post(place, { destination: `environment/${place.nodeId}/${place.project}`, coalesce: true, notBefore });
  }

  /** With no order and not `byItself`, it is a person's look, after which no file is written. */
  async survey(
    place: Place,
    order: FixSelection | null,
    byItself: boolean = false,
  ): Promise<{ check: EnvCheck; applied: Fix[] }> {
    const { store, events, hub, nodes, manifests } = this.deps;
    const { nodeId, project } = place;
    const [spec, specDigest] = [manifests.specOf(project), manifests.digestOf(project)];
    // A key of its own: one that joined a check under way could get the answer for an older spec.
    const { report, applied } = await hub.request(nodeId, checkEnvironment, randomUUID(), {
      project,
      spec,
      order,
    });

    const node = nodes.get(nodeId);
    const check = { project, node: node?.name ?? nodeId, at: new Date().toISOString(), ...report };
    store.transaction(() => {
      const before = this.reports.get(nodeId, project);
      const isDue = byItself || before?.toFix === true || before?.specDigest !== specDigest;
      const toFix = isDue && report.fixes.some((fix) => isOrdered(fix, SAFE_FIXES));
      this.reports.put({ nodeId, check, specDigest, toFix });
      recordNewFindings(events, { node, project }, before?.check, report);
      this.deps.hooks.call(environmentChecked, nodeId);
    });
    return { check, applied };
  }

  private async checkByItself(place: Place): Promise<void> {
    try {
      await this.survey(place, null, true);
    } catch (thrown) {
      const error = HalError.from(thrown);
      if (error.retryable) throw error;
      // A node that is away is checked when it returns.
      if (error.code !== 'node_offline')
        this.deps.log.error(place, `An environment cannot be checked: ${error.explanation}`);
    }
  }
}
