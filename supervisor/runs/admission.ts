import { HalError } from '../../protocol/errors.js';
import { runStarted } from '../../protocol/events/index.js';
import type { Node } from '../../protocol/records.js';
import { snapshotRef } from '../../protocol/requests.js';
import { didYouMean, matchName, shorten } from '../../protocol/text.js';
import type { Hold } from '../../protocol/workflows.js';
import type { EventLog } from '../events/index.js';
import type { NodeTable } from '../fleet/index.js';
import { newId } from '../store/index.js';
import type { WorkflowKeeper } from '../temporal/index.js';
import type { Lifecycle } from './lifecycle.js';
import type { NewRun, RunRow, RunTable } from './table.js';
import { RUN_WORKFLOW } from './workflows.js';

export const NODE_HOLD = 'node';

export function nodeHold({ name, status }: Node, run: Pick<RunRow, 'session_id'>): Hold | null {
  if (status !== 'offline') return null;
  const detail = `Node ${name} is offline. The run goes on when it returns.`;
  return { state: null, reason: run.session_id === null ? 'no_node' : 'node_offline', detail };
}

export function dirtyNotice(runId: string): string {
  return `The directory had uncommitted changes. The snapshot ${snapshotRef(runId, 'start')} keeps them as they were.`;
}

export interface Application extends Pick<
  NewRun,
  'project' | 'goal' | 'verify' | 'model' | 'adopted_session_id'
> {
  node: Node;
  dirty: boolean;
  by: string;
}

/** Lets runs in: every run passes `admit`. */
export class Admission {
  constructor(
    private readonly table: RunTable,
    private readonly nodes: NodeTable,
    private readonly lifecycle: Lifecycle,
    private readonly events: EventLog,
    private readonly keeper: WorkflowKeeper,
  ) {}

  /** The named node, else the one that last worked on the project, else the least busy one that is there. */
  place(project: string, nodeName: string | undefined): Node {
    const candidates = this.nodes.withProject(project);
    const names = candidates.map(({ name }) => name);
    const lastNodeId = this.table.latestOf(project)?.node_id;
    const load = ({ id, status }: Node): number =>
      (status === 'online' ? 0 : 1e6) + this.table.liveOnNode(id).length;

    const node =
      nodeName === undefined
        ? (candidates.find(({ id }) => id === lastNodeId) ??
          candidates.toSorted((a, b) => load(a) - load(b))[0])
        : candidates.find(({ name }) => name === matchName(nodeName, names));
    if (node) return node;

    if (nodeName === undefined)
      throw new HalError('unknown_project', `No node has the project "${project}" any more.`);
    const hint = didYouMean(nodeName, names) ?? `These nodes have it: ${names.join(', ')}.`;
    throw new HalError('unknown_node', `There is no node "${nodeName}" with the project ${project}.`, hint);
  }

  requireFree(project: string): void {
    const latest = this.table.latestOf(project);
    if (latest?.ended_at !== null) return;
    throw new HalError(
      'project_busy',
      `${project} already has a live run: ${latest.id}, which is ${latest.state}.`,
    );
  }

  /** Call inside a transaction, which is what keeps two starts at once from both passing. */
  admit({ node, dirty, by, ...settings }: Application): RunRow {
    this.requireFree(settings.project);

    const id = newId('r', (taken) => this.table.find(taken) !== undefined);
    this.table.insert({ ...settings, id, node_id: node.id, notice: dirty ? dirtyNotice(id) : null });
    this.keeper.launch(RUN_WORKFLOW, id, settings.project);
    const run = this.table.get(id);
    this.events.record(runStarted, this.lifecycle.subjectOf(run), {
      goal: run.goal && shorten(run.goal, 2000),
      by,
    });
    // Its state is worked out once all holds are on, so that a held run never shows as working.
    this.table.setHold(id, NODE_HOLD, nodeHold(this.nodes.get(node.id) ?? node, run));
    this.lifecycle.changes.emit('admitted', run);
    this.lifecycle.change(id, {});
    return this.table.get(id);
  }
}
