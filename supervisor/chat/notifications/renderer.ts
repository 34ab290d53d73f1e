import type { Button } from '../../../protocol/cards.js';
import { summaryCommand } from '../../../protocol/commands/index.js';
import { alertRaised, costDaily, digestDue } from '../../../protocol/events/index.js';
import { formatCost } from '../../../protocol/format.js';
import { PAGES } from '../../../protocol/http/dashboard.js';
import type { Event, Run } from '../../../protocol/records/index.js';
import { type Actor, dispatchAs, type Dispatch, maySee } from '../../core/index.js';
import { COST_ALERT } from '../../cost/index.js';
import type { RunServices } from '../../runs/index.js';
import { CHANNEL_ALERTS } from '../channels/health.js';
import { renderApproval } from './approval-cards.js';
import { renderEvent, type Rendering } from './event-cards.js';
import type { NotificationRow } from './queue.js';

const MOST_KILL_BUTTONS = 10;

const APPROVAL_EVENTS = ['approval.requested', 'env.provision.manual_required'];

/** The approval that an event asks for. */
export function approvalIdOf({
  type,
  data: { approvalId },
}: Pick<Event, 'type' | 'data'>): string | undefined {
  return APPROVAL_EVENTS.includes(type) && typeof approvalId === 'string' ? approvalId : undefined;
}

/** Renders a notification when it is sent, from the state at that time. */
export class NotificationRenderer {
  constructor(private readonly deps: RunServices & { dispatch: Dispatch }) {}

  async ofEvent(event: Event, { target, sessionId, stuckMs }: NotificationRow): Promise<Rendering> {
    const reader = this.deps.teams.readerOf(target);
    if (event.type === digestDue.type) return this.ofDigest(reader);
    const approvalId = approvalIdOf(event);
    if (approvalId !== undefined && this.deps.inbox.table.find(approvalId))
      return this.ofApproval(approvalId);

    const session = this.deps.sessions.get(sessionId ?? event.sessionId ?? '');
    const rendering = renderEvent(event, { run: this.runOf(event.runId), session, stuckMs });
    const isAboutSpend =
      event.type === costDaily.type || (event.type === alertRaised.type && event.data.cause === COST_ALERT);
    return isAboutSpend
      ? { ...rendering, card: { ...rendering.card, buttons: this.killButtons(reader) } }
      : rendering;
  }

  /** For the most expensive live runs, except those of critical projects. */
  private killButtons(reader: Actor): Button[] {
    const { runs, sessions } = this.deps;
    return runs.table
      .live()
      .filter(({ project, parentId }) => maySee(reader, project) && parentId === null)
      .filter(({ project, sessionId }) => sessionId !== null && !runs.configOf(project).critical)
      .map(({ id, project }) => ({ id, project, ...sessions.costOfRuns(runs.table.familyOf(id)) }))
      .toSorted((a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0))
      .slice(0, MOST_KILL_BUTTONS)
      .map(({ id, project, ...cost }) => ({
        label: cost.costUsd === null ? `Kill ${project}` : `Kill ${project} (${formatCost(cost)})`,
        command: 'kill',
        args: [id],
      }));
  }

  ofApproval(approvalId: string): Rendering {
    const { inbox } = this.deps;
    const approval = inbox.recordOf(inbox.table.get(approvalId));
    return renderApproval(approval, this.runOf(approval.runId));
  }

  runOf(runId: string | null): Run | undefined {
    const { table, lookup } = this.deps.runs;
    return runId !== null && table.find(runId) ? lookup.recordOf(runId) : undefined;
  }

  /** A channel's own outage is not sent to it: the alert could arrive only once it is over. */
  isOwnOutage({ type, data: { cause } }: Pick<Event, 'type' | 'data'>, target: string): boolean {
    return type === alertRaised.type && cause === CHANNEL_ALERTS + target;
  }

  private async ofDigest(reader: Actor): Promise<Rendering> {
    const card = summaryCommand.view(
      await dispatchAs(reader, this.deps.dispatch)(summaryCommand, {}),
      summaryCommand.args.parse({}),
      new Date(),
    );
    return {
      card: { ...card, title: ['Daily digest', card.title].filter(Boolean).join(': '), page: PAGES.overview },
      tone: undefined,
      prominent: true,
    };
  }
}
