import { SandboxConfig } from '../../protocol/config/sandbox.js';
import type { Node } from '../../protocol/records/index.js';
import type { SandboxSettings } from '../../protocol/sandbox.js';
import {
  type Capability,
  column,
  type HookHandler,
  on,
  settingsReloaded,
  type Table,
} from '../core/index.js';
import { type NodeServices, nodeUpdated } from '../nodes/index.js';
import type { ApprovalInbox } from './approvals/inbox.js';
import type { ApprovalRow } from './approvals/table.js';
import { approvalSettled, avoidNode, awaitedApprovals, runBegun, runPlaced, runToldToGoOn } from './hooks.js';
import type { StoredRun } from './run.js';
import type { Runs } from './runs.js';

const MIGRATIONS = ['CREATE TABLE run_sandboxes (run_id TEXT PRIMARY KEY REFERENCES runs (id), kind TEXT);'];
const COLUMNS = { runId: column.text, kind: column.textOrNull };

const HOLD = 'sandbox';

function needsWaiver({ sandbox, sandboxWaivedBy }: Node): boolean {
  return sandbox?.kind === null && sandboxWaivedBy === null;
}

/** Tells nodes how to sandbox each run. On one that cannot, runs wait until an admin lets it work without. */
export class Sandboxing implements Capability {
  readonly hookHandlers: HookHandler[] = [
    on(runPlaced, (run) => this.update(run, { asksAgain: true })),
    on(runToldToGoOn, (run) => this.update(run, { asksAgain: true })),
    on(nodeUpdated, (node) => this.updateNode(node)),
    on(settingsReloaded, () => this.deps.runs.holds.liveRunsHeldBy(HOLD).forEach((run) => this.update(run))),
    on(approvalSettled, (approval) => approval.kind === 'sandbox' && this.onDecided(approval)),
    on(awaitedApprovals, ({ reason, nodeId }) =>
      reason === HOLD ? this.pendingOn(nodeId).map(({ id }) => id) : [],
    ),
    on(avoidNode, (nodeId, project) => this.mustWait(this.deps.nodes.get(nodeId), project)),
    on(runBegun, ({ id }, { sandbox }) => void this.table.insert({ runId: id, kind: sandbox }, 'update')),
  ];
  private readonly table: Table<'runSandboxes', typeof COLUMNS>;

  constructor(private readonly deps: NodeServices & { runs: Runs; inbox: ApprovalInbox }) {
    this.table = deps.store.migrate('sandboxing', MIGRATIONS).table('runSandboxes', COLUMNS);
  }

  settingsOf({ project, nodeId }: StoredRun): SandboxSettings {
    const { nodes, ownPaths } = this.deps;
    return {
      ...this.configOf(project),
      supervisorPaths: ownPaths,
      isWaived: Boolean(nodes.get(nodeId)?.sandboxWaivedBy),
    };
  }

  /** The kind of sandbox in which the run began. */
  kindOf(runId: string): string | null {
    return this.table.find({ runId })?.kind ?? null;
  }

  private configOf(project: string): SandboxConfig {
    return this.deps.runs.configOf(project).sandbox ?? SandboxConfig.parse({});
  }

  private mustWait(node: Node | undefined, project: string): boolean {
    return node !== undefined && needsWaiver(node) && this.configOf(project).enabled;
  }

  private pendingOn(nodeId: string): ApprovalRow[] {
    return this.deps.inbox.table.pendingOfKind('sandbox').filter((approval) => approval.nodeId === nodeId);
  }

  private update(run: StoredRun, { asksAgain = false }: { asksAgain?: boolean } = {}): void {
    const { runs, nodes } = this.deps;
    const node = nodes.get(run.nodeId);
    if (!node || !this.mustWait(node, run.project)) return runs.lifecycle.keepHold(run.id, HOLD, null);

    const isFirst = runs.holds.find(run.id, HOLD) === null;
    const approval =
      this.pendingOn(node.id)[0] ?? (asksAgain || isFirst ? this.ask(node, run.project) : undefined);
    const advice = approval
      ? `Or an admin lets it work without: \`halctl approve ${approval.id}\`.`
      : 'Working without was denied; `resume` asks again.';
    const detail = `Node ${node.name} has no sandbox. ${node.sandbox?.problem} ${advice}`;
    runs.lifecycle.keepHold(run.id, HOLD, { state: null, reason: HOLD, detail });
  }

  private ask({ id: nodeId, name, sandbox }: Node, project: string): ApprovalRow {
    const { inbox } = this.deps;
    const approval = inbox.table.add({
      kind: 'sandbox',
      nodeId,
      project,
      runId: null,
      fleetWide: true,
      subject: `Let node ${name} work without a sandbox`,
      detail: `${sandbox?.problem} Without one, its runs can do all that its agent's user can: read keys and tokens, and change any repository.`,
    });
    inbox.announce(approval);
    return approval;
  }

  /** A waiver ends when the node has a sandbox, so that losing it again is not silent. */
  private updateNode(node: Node): void {
    const { runs, nodes, inbox } = this.deps;
    if (node.sandbox?.kind) {
      if (node.sandboxWaivedBy !== null) nodes.update(node.id, { sandboxWaivedBy: null });
      for (const approval of this.pendingOn(node.id))
        inbox.decide(approval, { state: 'withdrawn', by: null });
    }
    const affected = needsWaiver(node) ? runs.table.liveOnNode(node.id) : runs.holds.liveRunsHeldBy(HOLD);
    for (const run of affected) this.update(run);
  }

  private onDecided({ nodeId, state, decidedBy }: ApprovalRow): void {
    if (state === 'approved') this.deps.nodes.update(nodeId, { sandboxWaivedBy: decidedBy });
    for (const run of this.deps.runs.holds.liveRunsHeldBy(HOLD)) this.update(run);
  }
}
