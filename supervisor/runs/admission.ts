import type { ProjectConfig } from '../../protocol/config/supervisor.js';
import { HalError } from '../../protocol/errors.js';
import { runDelegated, runStarted } from '../../protocol/events/index.js';
import { DEFAULT_HARNESS, harnessMismatch, findHarness } from '../../protocol/harnesses.js';
import type { Node } from '../../protocol/records/index.js';
import { snapshotRef } from '../../protocol/requests/index.js';
import { isInspectOnly, type Role } from '../../protocol/roles/role.js';
import { shorten } from '../../protocol/text.js';
import { type EventLog, type Hooks, newId, type WorkflowRegistry } from '../core/index.js';
import type { NodeTable } from '../nodes/index.js';
import { harnessOf, modelsOn } from './harness.js';
import { runAdmitted, runPlaced } from './hooks.js';
import type { Lifecycle } from './lifecycle.js';
import { isInOwnDirectory, type NewRun, returnsTo, type RunRow } from './row.js';
import { NODE_HOLD, nodeHold } from './scheduling/placement.js';
import type { RunTable } from './table.js';
import { RUN_WORKFLOW } from './workflows.js';

export function dirtyNotice(runId: string): string {
  return `The checkout has uncommitted changes, which Hal leaves out of the result. The snapshot ${snapshotRef(runId, 'start')} keeps them as they were.`;
}

export const DIRTY_CHECKOUT_NOTICE =
  'The checkout has uncommitted changes, so the run works in a worktree, without them. --in-place works in the checkout itself.';

export type RoleSettings = Pick<RunRow, 'verify' | 'model' | 'role' | 'role_definition'>;

/** What was asked for comes before the role, and the role before the project's config. */
export function settingsFor(
  role: Role | null,
  config: ProjectConfig,
  asked: { verify?: string | undefined; model?: string | undefined; harness?: string | undefined } = {},
): RoleSettings {
  const { model } = modelsOn(asked.harness ?? harnessOf(config), config);
  return {
    // One that can change nothing could not mend a failure.
    verify: asked.verify ?? (isInspectOnly(role) ? null : config.verify) ?? null,
    model: asked.model ?? role?.model ?? model ?? null,
    role: role?.name ?? null,
    role_definition: role && JSON.stringify(role),
  };
}

/** A child has its parent's harness and model. If that harness cannot hold its role, it has the one that every node has. */
export function settingsBelow(
  parent: Pick<RunRow, 'harness' | 'model'>,
  role: Role,
  config: ProjectConfig,
  node: Pick<Node, 'harnesses'> | undefined,
): RoleSettings & Pick<RunRow, 'harness'> {
  const offer = findHarness(node?.harnesses ?? [], parent.harness);
  const isFit = offer && !harnessMismatch({ ...offer, problem: null }, role);
  const harness = isFit ? parent.harness : DEFAULT_HARNESS;
  const settings = settingsFor(role, config, { harness });
  return {
    ...settings,
    harness,
    model: harness === parent.harness ? (role.model ?? parent.model) : settings.model,
  };
}

export interface Application extends Omit<NewRun, 'id' | 'node_id' | 'harness' | 'notice'> {
  /** From `nextId`, if something had to be named after the run first. */
  id?: string;
  node: Node;
  /** Else the project's. */
  harness?: string | undefined;
  by: string;
  dirty?: boolean | undefined;
  /** It may line up behind a live run in the project's own directory. */
  queue?: boolean | undefined;
}

/** Lets runs in: every run passes `admit`. */
export class Admission {
  constructor(
    private readonly table: RunTable,
    private readonly nodes: NodeTable,
    private readonly lifecycle: Lifecycle,
    private readonly hooks: Hooks,
    private readonly events: EventLog,
    private readonly registry: WorkflowRegistry,
    private readonly usual: { budgetOf(project: string): number | null; harnessOf(project: string): string },
  ) {}

  requireFree(project: string): void {
    const [live] = this.table.liveInOwnDirectory(project);
    if (live)
      throw new HalError(
        'project_busy',
        `${project} already has a live run: ${live.id}, which is ${live.state}.`,
      );
  }

  nextId(): string {
    return newId('r', (taken) => this.table.find(taken) !== undefined);
  }

  /** Call inside a transaction, which is what keeps two starts at once from both passing. */
  admit({ id = this.nextId(), node, by, dirty, queue, ...settings }: Application): RunRow {
    if (!queue && isInOwnDirectory(settings)) this.requireFree(settings.project);
    // A run with a parent is charged to it.
    const budget = settings.budget ?? (settings.parent_id ? null : this.usual.budgetOf(settings.project));
    const harness = settings.harness ?? this.usual.harnessOf(settings.project);
    this.table.insert({
      ...settings,
      id,
      budget,
      harness,
      node_id: node.id,
      notice: dirty ? (settings.has_worktree ? DIRTY_CHECKOUT_NOTICE : dirtyNotice(id)) : null,
    });
    this.registry.launch(RUN_WORKFLOW, id, settings.project);

    const run = this.table.get(id);
    this.events.record(runStarted, this.lifecycle.subjectOf(run), {
      goal: run.goal && shorten(run.goal, 2000),
      by,
      returnsTo: returnsTo(run),
    });
    if (run.parent_id !== null && run.duty !== null) {
      const parent = this.lifecycle.subjectOf(this.table.get(run.parent_id));
      this.events.record(runDelegated, parent, {
        childId: id,
        role: run.role,
        duty: run.duty,
        node: node.name,
      });
    }
    // Its state is worked out once all holds are on, so that a held run never shows as working.
    this.table.setHold(id, NODE_HOLD, nodeHold(this.nodes.get(node.id) ?? node, run));
    this.hooks.call(runAdmitted, run);
    this.hooks.call(runPlaced, run);
    this.lifecycle.change(id, {});
    return this.table.get(id);
  }
}
