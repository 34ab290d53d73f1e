import type { Button } from '../../../protocol/cards.js';
import { summaryCommand } from '../../../protocol/commands/index.js';
import { alertRaised, costDaily, digestDue } from '../../../protocol/events/index.js';
import { formatUsd } from '../../../protocol/format.js';
import { PAGES } from '../../../protocol/http/dashboard.js';
import type { Event, Run } from '../../../protocol/records/index.js';
import { type Actor, askAs, type Dispatch, maySee, type Teams } from '../../core/index.js';
import { COST_ALERT } from '../../cost/index.js';
import type { Sessions } from '../../nodes/index.js';
import type { ApprovalInbox, Runs } from '../../runs/index.js';
import { CHANNEL_ALERTS } from '../channels/health.js';
import { approvalLook } from './approval-cards.js';
import { eventLook, type Look } from './event-cards.js';
import type { NotificationRow } from './queue.js';

const MOST_KILL_BUTTONS = 10;

const ASKING = ['approval.requested', 'env.provision.manual_required'];

/** The approval that an event asks for. */
export function approvalIdOf({
  type,
  data: { approvalId },
}: Pick<Event, 'type' | 'data'>): string | undefined {
  return ASKING.includes(type) && typeof approvalId === 'string' ? approvalId : undefined;
}

/** A message is drawn when it is sent, from how things stand then. */
export class NotificationRenderer {
  constructor(
    private readonly deps: {
      runs: Runs;
      sessions: Sessions;
      inbox: ApprovalInbox;
      teams: Teams;
      dispatch: Dispatch;
    },
  ) {}

  async ofEvent(event: Event, { target, session_id: sessionId, stuck_ms }: NotificationRow): Promise<Look> {
    const reader = this.deps.teams.readerOf(target);
    if (event.type === digestDue.type) return this.ofDigest(reader);
    const approvalId = approvalIdOf(event);
    if (approvalId !== undefined && this.deps.inbox.table.find(approvalId))
      return this.ofApproval(approvalId);

    const session = this.deps.sessions.get(sessionId ?? event.sessionId ?? '');
    const look = eventLook(event, { run: this.runOf(event.runId), session, stuckMs: stuck_ms });
    const isAboutSpend =
      event.type === costDaily.type || (event.type === alertRaised.type && event.data.cause === COST_ALERT);
    return isAboutSpend ? { ...look, card: { ...look.card, buttons: this.killButtons(reader) } } : look;
  }

  /** For the dearest live runs, of projects that are not critical. */
  private killButtons(reader: Actor): Button[] {
    const { runs, sessions } = this.deps;
    return runs.table
      .live()
      .filter(({ project, parentId }) => maySee(reader, project) && parentId === null)
      .filter(({ project, sessionId }) => sessionId !== null && !runs.configOf(project).critical)
      .map(({ id, project }) => ({ id, project, usd: sessions.costOfRuns(runs.table.familyOf(id)) }))
      .toSorted((a, b) => (b.usd ?? 0) - (a.usd ?? 0))
      .slice(0, MOST_KILL_BUTTONS)
      .map(({ id, project, usd }) => ({
        label: usd === null ? `Kill ${project}` : `Kill ${project} (${formatUsd(usd)})`,
        command: 'kill',
        args: [id],
      }));
  }

  ofApproval(approvalId: string): Look {
    const { inbox } = this.deps;
    const approval = inbox.recordOf(inbox.table.get(approvalId));
    return approvalLook(approval, this.runOf(approval.runId));
  }

  runOf(runId: string | null): Run | undefined {
    const { table, lookup } = this.deps.runs;
    return runId !== null && table.find(runId) ? lookup.recordOf(runId) : undefined;
  }

  /** A channel needs no word of its own outage, which it could get only once that is over. */
  isMoot({ type, data: { cause } }: Pick<Event, 'type' | 'data'>, target: string): boolean {
    return type === alertRaised.type && cause === CHANNEL_ALERTS + target;
  }

  private async ofDigest(reader: Actor): Promise<Look> {
    const card = summaryCommand.view(
      await askAs(reader, this.deps.dispatch)(summaryCommand, {}),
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
