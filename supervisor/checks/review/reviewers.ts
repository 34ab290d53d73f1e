import { HalError } from '../../../protocol/errors.js';
import { runHandover, sessionBusy } from '../../../protocol/events/index.js';
import { SHELL_TOOL } from '../../../protocol/permissions/rules.js';
import { splitShellCommands } from '../../../protocol/permissions/shell.js';
import type { DiffArgs } from '../../../protocol/requests/index.js';
import { isReadOnly, type Role } from '../../../protocol/roles/role.js';
import { type Capability, on, onEvent } from '../../core/index.js';
import {
  hasOwnDiff,
  roleAmong,
  runBegun,
  runEnded,
  type RunServices,
  type StoredRun,
} from '../../runs/index.js';
import type { ReviewTable } from './table.js';
import { reviewGoal } from './wording.js';

/** What is to be judged. */
export interface Submission {
  attemptId: string;
  commit: string;
  cautions: string[];
}

/** Starts reviewers, and ends those whose verdict could no longer count. */
export class Reviewers implements Capability {
  readonly projections = [
    onEvent(sessionBusy, (event) => this.dismiss(this.deps.runs.lifecycle.runOf(event)?.id)),
    onEvent(runHandover, ({ runId }) => this.dismiss(runId)),
  ];
  readonly hookHandlers = [
    on(runEnded, ({ kind, parentId }) => {
      if (kind === 'review' && parentId !== null)
        this.deps.runs.lifecycle.change(parentId, { signal: 'runEnded' });
    }),
    // Said at the start, while somebody may still be there to mend it.
    on(runBegun, (run) => {
      const [{ table, lifecycle }, roles] = [this.deps.runs, this.rolesFor(run)];
      if (typeof roles !== 'string') return;
      lifecycle.change(run.id, {
        set: { notice: [table.get(run.id).notice, roles].filter(Boolean).join(' ') },
      });
    }),
  ];

  constructor(private readonly deps: RunServices & { table: ReviewTable }) {}

  /** The work of a delegate in its parent's directory is part of the parent's diff, and is reviewed there. */
  namesFor(run: StoredRun): string[] {
    const { review = [] } = this.deps.runs.configOf(run.project);
    return review.length > 0 && run.workspace !== 'guest' && hasOwnDiff(run) ? review : [];
  }

  /** Gives the problem instead, if one of them will not do. */
  rolesFor(run: StoredRun): Role[] | string {
    const names = this.namesFor(run);
    const known = names.length > 0 ? this.deps.runRoles.knownTo(run) : [];
    try {
      const roles = names.map((name) => asReviewer(roleAmong(known, name)));
      return [...new Map(roles.map((role) => [role.name, role])).values()];
    } catch (error) {
      return `The \`review\` of ${run.project} cannot take place. ${HalError.from(error).explanation}`;
    }
  }

  /** Call inside a transaction. */
  startReviewer(role: Role, reviewed: StoredRun, { attemptId, commit, cautions }: Submission): void {
    const { table, nodes, runs, sessions } = this.deps;
    const node = nodes.get(reviewed.nodeId);
    if (!node) throw new HalError('unknown_node', `The node of run ${reviewed.id} is gone.`);

    const goal = reviewGoal(reviewed, {
      cautions,
      messages: runs.messages.deliveredTexts(reviewed.id),
      claim: sessions.viewOf(reviewed.sessionId ?? '').turn?.report.summary ?? '',
      earlier: table
        .of(reviewed.id)
        .findLast((review) => review.role === role.name && review.verdict !== null),
    });
    const id = runs.admission.nextId();
    table.add(reviewed.id, { runId: id, attemptId, role: role.name, commit });
    runs.admission.startRun({
      kind: 'review',
      parent: reviewed,
      role: withVerify(role, reviewed.verify),
      id,
      project: reviewed.project,
      goal,
      node,
      by: `the review of run ${reviewed.id}`,
    });
  }

  /** The diff that a run is to review, if it is a reviewer. */
  diffFor(reviewerId: string): DiffArgs | undefined {
    const review = this.deps.table.by(reviewerId);
    const { project, parentId } = this.deps.runs.table.get(reviewerId);
    return review && parentId !== null ? { project, runId: parentId, commit: review.commit } : undefined;
  }

  private dismiss(reviewedId: string | null | undefined): void {
    const { table, lifecycle } = this.deps.runs;
    if (!reviewedId) return;
    for (const { id, kind } of table.liveChildrenOf(reviewedId).toReversed())
      if (kind === 'review') lifecycle.kill(id, `Run ${reviewedId} has gone on, and will be reviewed anew.`);
  }
}

/** A reader may run the commands that its rules name. Its own rules come later, and so win. */
function withVerify(role: Role, verify: string | null): Role {
  const rules = splitShellCommands(verify ?? '').map(
    (pattern) => ({ tool: SHELL_TOOL, pattern, action: 'allow' }) as const,
  );
  return { ...role, permissions: [...rules, ...role.permissions] };
}

/** A delegate could change the very files that are being judged, so a reviewer has none. */
function asReviewer(role: Role): Role {
  if (isReadOnly(role)) return { ...role, delegates: [] };
  throw new HalError(
    'bad_role',
    `The role ${role.name} can change files, which a reviewer may not.`,
    `Name another, or set \`edit: false\` and \`shell: read\` in ${role.file}.`,
  );
}
