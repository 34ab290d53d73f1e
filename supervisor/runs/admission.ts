import { HalError } from '../../protocol/errors.js';
import { runDelegated, runStarted } from '../../protocol/events/index.js';
import { DEFAULT_HARNESS } from '../../protocol/harnesses.js';
import type { Node, Origin } from '../../protocol/records/index.js';
import { snapshotRef } from '../../protocol/requests/index.js';
import type { Role } from '../../protocol/roles/role.js';
import { shorten } from '../../protocol/text.js';
import { newId } from '../core/index.js';
import type { CheckoutOptions } from './details.js';
import { harnessOf } from './harness.js';
import { runAdmitted } from './hooks.js';
import { dutyOf, returnsTo, RUN_WORKFLOW, type StoredRun } from './run.js';
import type { RunParts } from './runs.js';
import { type RoleSettings, settingsBelow, settingsFor } from './settings.js';

export function dirtyNotice(runId: string): string {
  return `The checkout has uncommitted changes, which Hal leaves out of the result. The snapshot ${snapshotRef(runId, 'start')} keeps them as they were.`;
}

export const DIRTY_CHECKOUT_NOTICE =
  'The checkout has uncommitted changes, so the run works in a worktree, without them. --in-place works in the checkout itself.';

/** What each kind of run needs to be told. */
type KindSpec =
  | { kind: 'work'; origin: Exclude<Origin['kind'], 'plan' | 'delegation'> }
  | { kind: 'adopted'; sessionId: string }
  | { kind: 'checks_only' }
  | { kind: 'task'; planId: string; parentId: string | null }
  | { kind: 'delegate' | 'conversation' | 'review' | 'approval'; parent: StoredRun; role: Role };

export type RunSpec = KindSpec & {
  /** From `nextId`, if something had to be named after the run first. */
  id?: string;
  project: string;
  node: Node;
  goal: string | null;
  by: string;
  /** In place of what its kind, its parent and its project's config give. */
  overrides?: Partial<Pick<StoredRun, Overridable>>;
  checkout?: Partial<CheckoutOptions>;
  background?: string;
  /** The checkout has a person's uncommitted changes. */
  dirty?: boolean | undefined;
  /** It may line up behind a live run in the project's own directory. */
  queue?: boolean | undefined;
  /** It passes soft gates. */
  force?: boolean | undefined;
};
type Overridable =
  | keyof RoleSettings
  | 'harness'
  | 'budget'
  | 'workspace'
  | 'worktree'
  | 'branch'
  | 'base'
  | 'summary'
  | 'staysOnNode';

/** The one way to start a run. */
export class Admission {
  constructor(private readonly deps: RunParts) {}

  requireFree(project: string): void {
    const live = this.deps.table.firstInOwnDirectory(project);
    if (live)
      throw new HalError(
        'project_busy',
        `${project} already has a live run: ${live.id}, which is ${live.state}.`,
      );
  }

  nextId(): string {
    return newId('r', (taken) => this.deps.table.find(taken) !== undefined);
  }

  /** Call inside a transaction, which is what keeps two starts at once from both passing. */
  startRun(spec: RunSpec): StoredRun {
    const { hooks, registry, table, details, lifecycle } = this.deps;
    const { id = this.nextId(), kind, project, node, goal, by, dirty } = spec;
    const fields = { ...this.fieldsFor(spec), ...spec.overrides };
    if (!spec.queue && fields.workspace === 'project') this.requireFree(project);

    // A run with a parent is charged to it.
    const budget = fields.budget ?? (fields.parentId ? null : this.deps.usualBudgetOf(project));
    const notice = dirty ? (fields.workspace === 'worktree' ? DIRTY_CHECKOUT_NOTICE : dirtyNotice(id)) : null;
    const createdAt = new Date().toISOString();
    lifecycle.add(
      { ...fields, id, kind, project, goal, nodeId: node.id, startedBy: by, budget, notice, createdAt },
      (run) => {
        details.setCheckout(id, spec.checkout ?? {});
        details.addBackground(id, spec.background);
        registry.launch(RUN_WORKFLOW, { key: id, label: project });
        this.logStart(run, node);
        hooks.call(runAdmitted, run, spec);
      },
    );
    return table.get(id);
  }

  private fieldsFor(spec: RunSpec): Partial<StoredRun> & Pick<StoredRun, 'origin' | 'workspace' | 'harness'> {
    const config = this.deps.configOf(spec.project);
    const usual = {
      ...settingsFor(null, config),
      harness: harnessOf(config),
      origin: 'person',
      workspace: 'project',
      staysOnNode: true,
    } as const;
    switch (spec.kind) {
      case 'work':
        return { ...usual, origin: spec.origin, staysOnNode: false };
      case 'adopted':
        // That harness is the only one whose people's sessions a node watches.
        return { ...usual, adoptedSessionId: spec.sessionId, harness: DEFAULT_HARNESS, model: null };
      case 'checks_only':
        return usual;
      case 'task':
        return {
          ...usual,
          origin: 'plan',
          workspace: 'worktree',
          planId: spec.planId,
          parentId: spec.parentId,
        };
      default: {
        const inherited = settingsBelow(spec.parent, spec.role, config, spec.node);
        return { ...usual, ...inherited, origin: 'delegation', workspace: 'guest', parentId: spec.parent.id };
      }
    }
  }

  private logStart(run: StoredRun, node: Node): void {
    const { table, lifecycle } = this.deps;
    const [goal, duty] = [run.goal && shorten(run.goal, 2000), dutyOf(run)];
    lifecycle.record(run, runStarted, { goal, by: run.startedBy, returnsTo: returnsTo(run) });
    if (run.parentId === null || duty === null) return;
    lifecycle.record(table.get(run.parentId), runDelegated, {
      childId: run.id,
      role: run.role,
      duty,
      node: node.name,
    });
  }
}
