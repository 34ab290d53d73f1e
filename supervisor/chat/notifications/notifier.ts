import * as z from 'zod';
import { summaryCommand } from '../../../protocol/commands/index.js';
import { approvalRequested, describeEvent, digestDue } from '../../../protocol/events/index.js';
import { pageForEvent } from '../../../protocol/http/dashboard.js';
import type { Event } from '../../../protocol/records/index.js';
import { plural } from '../../../protocol/text.js';
import { dispatchAs, type Dispatch, type Post } from '../../core/index.js';
import { postToN8n } from '../channels/n8n.js';
import { type ApprovalMessageDeps, ApprovalMessages } from './approval-messages.js';
import { type Rendering, renderSummary } from './event-cards.js';
import { FloodLimiter, NEVER_FOLDED } from './flood.js';
import { NotificationQueue, type NotificationRow } from './queue.js';
import { approvalIdOf } from './renderer.js';
import { destinationOf, type SendOptions } from './threads.js';

const EVENTS_READ_FOR_A_SUMMARY = 20;
const ALL = -1;

type SendContext = Pick<SendOptions, 'runId' | 'approvalId'> & { isDigest?: boolean; after?: () => unknown };

/** Only installs are summarized: a whole fleet may ask for one, and `--all-nodes` grants it. Others need buttons. */
function kindOfApproval({ type, data }: Pick<Event, 'type' | 'data'>): string {
  return type === approvalRequested.type && data.kind !== 'provision' ? NEVER_FOLDED : 'install';
}

/** Sends events to channels through the outbox. They wait in a queue, so that a flood can be summarized. */
export class Notifier {
  private readonly queue: NotificationQueue;
  readonly approvals: ApprovalMessages;
  private readonly limiters = new Map<string, FloodLimiter>();
  private readonly postSend: Post<{ target: string }>;

  constructor(private readonly deps: ApprovalMessageDeps & { dispatch: Dispatch }) {
    this.queue = new NotificationQueue(deps.store);
    this.approvals = new ApprovalMessages(deps);
    this.postSend = deps.outbox.kind('channel.notify', z.object({ target: z.string() }), ({ target }) =>
      deps.channels.channelOf(target) ? this.sendToChat(target) : this.sendToN8n(target),
    );
  }

  start(): void {
    this.dropQueuedForOtherTeams();
    const dropped = this.queue.removeAllBut(this.deps.channels.targets);
    if (dropped > 0)
      this.deps.log.warn(
        `${plural(dropped, 'message')} for channels that the config no longer has will not be sent.`,
      );
  }

  /** A project or a channel may have gone to another team while a message waited. */
  dropQueuedForOtherTeams(): void {
    for (const target of this.deps.channels.targets)
      for (const row of this.queue.oldest(target, null, ALL))
        if (!this.maySeeEvent(target, row.eventId)) this.queue.remove(row);
  }

  /** Call inside the transaction of the cause. */
  notify(named: string, event: Omit<Event, 'at'>, stuckMs: number | null = null): void {
    const { channels, runs, renderer } = this.deps;
    const place = channels.channelOf(named);
    const target = (place && channels.targetOf(place)) ?? named;
    if (
      !channels.targets.includes(target) ||
      renderer.isOwnOutage(event, target) ||
      !this.maySeeEvent(target, event.id)
    )
      return;

    // In a chat, the two events that ask for an install are one message.
    const approvalId = place && approvalIdOf(event);
    const suffix = stuckMs === null ? '' : `-stuck-${stuckMs}`;
    this.queue.add({
      target,
      kind: (approvalId ? kindOfApproval(event) : event.type) + suffix,
      topic: (approvalId ?? event.id) + suffix,
      eventId: event.id,
      sessionId: runs.table.find(event.runId ?? '')?.sessionId ?? null,
      stuckMs,
    });
    this.scheduleSend(target);
  }

  /** A team's channel gets only the events that its members may read, whatever a route says. */
  maySeeEvent(target: string, eventId: number): boolean {
    return this.deps.reader.isVisible(eventId, this.deps.teams.readerOf(target));
  }

  private scheduleSend(target: string, notBefore?: Date): void {
    this.postSend({ target }, { destination: destinationOf(target), coalesce: true, notBefore });
  }

  /** Each outbox entry sends one message and schedules the next, so that threads and edits get sent in between. */
  private finish(row: NotificationRow): void {
    this.deps.store.transaction(() => {
      this.queue.removeUpTo(row);
      this.scheduleSend(row.target);
    });
  }

  private async sendToN8n(target: string): Promise<void> {
    const { channels, reader, teams, dispatch, config } = this.deps;
    const publicUrl = config.server.public_url;
    const { n8n } = channels.config;
    const [row] = this.queue.oldest(target, null, 1);
    if (!row || !n8n) return;

    const event = reader.get(row.eventId);
    const ask = dispatchAs(teams.readerOf(target), dispatch);
    const summary = event.type === digestDue.type ? await ask(summaryCommand, {}) : undefined;
    const dashboardUrl = publicUrl === null ? null : publicUrl + pageForEvent(event);
    const body = { ...event, text: describeEvent(event), stuckMs: row.stuckMs, dashboardUrl, summary };
    await channels.deliver(target, () => postToN8n(n8n, { id: row.topic, eventId: event.id, body }));
    this.finish(row);
  }

  private async sendToChat(target: string): Promise<void> {
    const limiter = this.limiters.get(target) ?? new FloodLimiter();
    this.limiters.set(target, limiter);

    const step = limiter.next(this.queue.backlogsOf(target), Date.now());
    if (!step) return;
    if ('waitUntil' in step) return this.scheduleSend(target, new Date(step.waitUntil));

    const rows = this.queue.oldest(target, step.kind, step.send === 'one' ? 1 : ALL);
    const last = rows.at(-1);
    if (last) await (step.send === 'one' ? this.sendOne(last) : this.sendSummary(rows, last));
    limiter.recordSent(step, Date.now());
  }

  private async sendOne(row: NotificationRow): Promise<void> {
    const { reader, renderer } = this.deps;
    const event = reader.get(row.eventId);
    const approvalId = approvalIdOf(event);
    const wasPending = approvalId !== undefined && this.approvals.isPending(approvalId);

    await this.send(row, await renderer.ofEvent(event, row), {
      runId: renderer.runOf(event.runId)?.id ?? null,
      approvalId,
      isDigest: event.type === digestDue.type,
      // It may have been decided while the message was on its way.
      after: () => wasPending && !this.approvals.isPending(approvalId) && this.approvals.redraw(approvalId),
    });
  }

  private async sendSummary(rows: NotificationRow[], last: NotificationRow): Promise<void> {
    const events = rows
      .slice(0, EVENTS_READ_FOR_A_SUMMARY)
      .map(({ eventId }) => this.deps.reader.get(eventId));
    await this.send(last, renderSummary(events, rows.length, last.stuckMs !== null), { runId: null });
  }

  private async send(
    row: NotificationRow,
    { card, tone, prominent }: Rendering,
    { isDigest, after, ...about }: SendContext,
  ): Promise<void> {
    const { composer, threads } = this.deps;
    const { target, id, madeAt, eventId } = row;
    const sessionId = about.runId === null ? undefined : row.sessionId;
    const key = `${target}/${id}/${madeAt}`;
    const source = isDigest ? { command: summaryCommand.name, input: {} } : undefined;
    const onPosted = (): void => {
      this.finish(row);
      after?.();
    };
    if (
      await threads.send(
        { ...about, target, key, prominent, onPosted },
        composer.compose(card, { key, tone, sessionId, source }),
      )
    )
      return;

    // A message that the service refuses must neither block the queue nor vanish, so a plain line replaces it.
    const notes = [
      `The message about event ${eventId} cannot be shown here. \`logs --after ${eventId - 1} --limit 1\` has the event.`,
    ];
    await threads.send(
      { target, key: `${key}/plain`, prominent: true, runId: null, weight: 'plain' },
      composer.compose({ notes }, { key }),
    );
    this.finish(row);
  }
}
