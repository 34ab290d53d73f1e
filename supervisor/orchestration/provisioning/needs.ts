import { isDeepStrictEqual } from 'node:util';
import { REPOSITORY } from '../../../protocol/environment/names.js';
import { installCommandOf, type ProjectSpec } from '../../../protocol/environment/spec.js';
import {
  type JobEnd,
  manualRequired,
  provisionComplete,
  provisionFailed,
} from '../../../protocol/events/index.js';
import { installJobId } from '../../../protocol/requests/index.js';
import type { SignalName } from '../../../protocol/temporal/index.js';
import { type Capability, defineHook, on, type Subject } from '../../core/index.js';
import { environmentChecked, type Environments, specChanged } from '../../nodes/index.js';
import { type ApprovalRow, approvalSettled, type RunServices } from '../../runs/index.js';
import type { NeedTable, NeedRow } from './need-table.js';
import { outcomeOf } from './outcome.js';
import { reconcile } from './reconcile.js';

export const needsChanged = defineHook<[nodeId: string, signal: SignalName, by?: string]>();

export type NeedsDeps = RunServices & { table: NeedTable; checker: Environments['checker'] };

/** The part of a spec that decides a package's command. */
function recipeOf(spec: ProjectSpec | null, name: string): unknown {
  return (
    installCommandOf(spec, name) ?? (spec && name === REPOSITORY ? [spec.remote, spec.branch] : spec !== null)
  );
}

/** Takes each thing that a node lacks from its finding to its approval and its outcome. Call it inside a transaction. */
export class Needs implements Capability {
  readonly hookHandlers = [
    on(environmentChecked, (nodeId) => this.follow(nodeId)),
    on(approvalSettled, (approval) => this.onDecided(approval)),
    // At once, and not only when the node has checked: it may be away.
    on(specChanged, (project, before) => {
      for (const open of this.deps.table.ofProject(project)) {
        const name = open.need.package;
        if (
          open.state === 'installing' ||
          isDeepStrictEqual(recipeOf(before, name), recipeOf(this.deps.manifests.specOf(project), name))
        )
          continue;
        this.drop(open);
        this.follow(open.nodeId, 'configChanged');
      }
    }),
  ];

  constructor(private readonly deps: NeedsDeps) {}

  /** Follows the node's latest checks. */
  follow(nodeId: string, signal: SignalName = 'environmentChecked'): void {
    const { table, checker } = this.deps;
    const found = checker.reports.ofNode(nodeId).map((report) => ({
      project: report.check.project,
      needs: checker.isCurrent(report) ? report.check.needs : null,
      unanswered: report.check.unanswered,
    }));
    const { drop, update, add } = reconcile(table.ofNode(nodeId), found);

    for (const open of drop) this.drop(open);
    for (const { open, ...now } of update) table.put({ ...open, ...now });
    for (const wanted of add) table.put({ ...wanted, nodeId, state: 'new', approvalId: null });
    this.deps.hooks.call(needsChanged, nodeId, signal);
  }

  /** Raises each new need: as an approval if there is a command, and else only as an event. */
  ask(nodeId: string): void {
    const { table, events, inbox } = this.deps;
    for (const open of table.ofNode(nodeId).filter(({ state }) => state === 'new')) {
      const { package: name, reason, command, obstacle, awaitsRepository } = open.need;
      const when = awaitsRepository ? `Once the repository of ${open.project} is there, the` : 'The';
      const detail = [obstacle, `${reason}. ${when} node would run:`, command].filter(Boolean).join('\n');
      const asked = {
        kind: 'provision',
        nodeId,
        project: open.project,
        runId: null,
        subject: name,
        detail,
      } as const;
      const approval = command === null ? undefined : inbox.table.add(asked);

      const approvalId = approval?.id ?? null;
      table.put({ ...open, state: approval ? 'asking' : 'declined', approvalId });
      events.record(manualRequired, this.subjectOf(open), {
        package: name,
        reason,
        command,
        obstacle,
        approvalId,
      });
      if (approval) inbox.announce(approval);
    }
    this.deps.hooks.call(needsChanged, nodeId, 'held');
  }

  /** A person wants to be asked again about what a project lacks. */
  reopen(nodeId: string, project: string): void {
    const { table, checker } = this.deps;
    const { needs = [], unanswered = [] } = checker.reports.get(nodeId, project)?.check ?? {};
    const digests = [...needs, ...unanswered].map(({ digest }) => digest);
    for (const open of table.ofNode(nodeId))
      if (open.state === 'declined' && digests.includes(open.need.digest)) table.remove(open);
    this.follow(nodeId, 'retry');
  }

  /** An install that was cut off is asked for again, unless an admin did that. */
  settle(open: NeedRow, end: JobEnd): void {
    const { table, events, inbox, checker } = this.deps;
    const { package: name, digest } = open.need;
    const check = checker.reports.get(open.nodeId, open.project)?.check;
    const outcome = outcomeOf(name, check, end);

    if (outcome.kind === 'installed')
      events.record(provisionComplete, this.subjectOf(open), { fixes: [], installed: name });
    if (outcome.kind === 'failed') {
      const { jobId, output } = end;
      events.record(provisionFailed, this.subjectOf(open), {
        package: name,
        jobId,
        detail: outcome.detail,
        output,
      });
    }

    // As it is now, so that what the install itself has changed is no reason to ask again.
    const need = check?.needs.find((remaining) => remaining.digest === digest) ?? open.need;
    const isDenied = inbox.table.find(open.approvalId ?? '')?.state === 'denied';
    if (outcome.kind === 'failed' || isDenied) table.put({ ...open, need, state: 'declined' });
    else table.remove(open);
    this.follow(open.nodeId);
  }

  forget(nodeId: string): void {
    for (const open of this.deps.table.ofNode(nodeId)) this.drop(open);
    this.deps.hooks.call(needsChanged, nodeId, 'nodeChanged');
  }

  drop(open: NeedRow): void {
    const { table, inbox } = this.deps;
    table.remove(open);
    if (open.approvalId) inbox.decide(inbox.table.get(open.approvalId), { state: 'withdrawn', by: null });
  }

  private onDecided({ id, state, subject, decidedBy }: ApprovalRow): void {
    const open = this.deps.table.ofApproval(id);
    // One that has a job is settled when that has ended.
    if (!open || this.deps.jobs.has(installJobId(subject, id))) return;
    const isGranted = state === 'approved';
    this.deps.table.put({ ...open, state: isGranted ? 'approved' : 'declined' });
    this.deps.hooks.call(needsChanged, open.nodeId, isGranted ? 'approve' : 'deny', decidedBy ?? undefined);
  }

  private subjectOf({ nodeId, project }: NeedRow): Subject {
    return { node: this.deps.nodes.get(nodeId), project };
  }
}
