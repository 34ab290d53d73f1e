import * as z from 'zod';
import type { Logger } from '../../../platform/log.js';
import { summaryCommand } from '../../../protocol/commands/index.js';
import { approvalRequested, describeEvent, digestDue } from '../../../protocol/events/index.js';
import { pageForEvent } from '../../../protocol/http/dashboard.js';
import type { Event } from '../../../protocol/records/index.js';
import { plural } from '../../../protocol/text.js';
import {
  askAs,
  type Dispatch,
  type EventReader,
  type Post,
  type Store,
  type Teams,
} from '../../core/index.js';
import type { Runs } from '../../runs/index.js';
import { postToN8n } from '../channels/n8n.js';
import { type ApprovalMessageDeps, ApprovalMessages } from './approval-messages.js';
import { floodLook, type Look } from './event-cards.js';
import { FloodGate, NEVER_FOLDED } from './flood.js';
import { NotificationQueue, type NotificationRow } from './queue.js';
import { approvalIdOf } from './renderer.js';
import { destinationOf } from './threads.js';

const EVENTS_READ_FOR_A_SUMMARY = 20;
const ALL = -1;

export type NotifierDeps = ApprovalMessageDeps & {
  store: Store;
  reader: EventReader;
  runs: Runs;
  teams: Teams;
  dispatch: Dispatch;
  publicUrl: string | null;
  log: Logger;
};

/** Each needs its own buttons. But a whole fleet may ask for one install, which `--all-nodes` grants at once. */
function kindOfApproval({ type, data }: Pick<Event, 'type' | 'data'>): string {
  return type === approvalRequested.type && data.kind !== 'provision' ? NEVER_FOLDED : 'install';
}

/** Takes events to channels. They wait in a queue, so that a flood can be folded, and the outbox works it off. */
export class Notifier {
  private readonly queue: NotificationQueue;
  readonly approvals: ApprovalMessages;
  private readonly gates = new Map<string, FloodGate>();
  private readonly postTurn: Post<{ target: string }>;

  constructor(private readonly deps: NotifierDeps) {
    this.queue = new NotificationQueue(deps.store);
    this.approvals = new ApprovalMessages(deps);
    this.postTurn = deps.outbox.kind('channel.notify', z.object({ target: z.string() }), ({ target }) =>
      deps.channels.channelOf(target) ? this.sendToChat(target) : this.sendToN8n(target),
    );
  }

  start(): void {
    this.dropForeign();
    const dropped = this.queue.removeAllBut(this.deps.channels.targets);
    if (dropped > 0)
      this.deps.log.warn(
        `${plural(dropped, 'message')} for channels that the config no longer has will not be sent.`,
      );
  }

  /** A project or a channel may have gone to another team while a message waited. */
  dropForeign(): void {
    for (const target of this.deps.channels.targets)
      for (const row of this.queue.oldest(target, null, ALL))
        if (!this.mayHear(target, row.event_id)) this.queue.remove(row);
  }

  /** Call inside the transaction of the cause. */
  notify(named: string, event: Omit<Event, 'at'>, stuckMs: number | null = null): void {
    const { channels, runs, looks } = this.deps;
    const place = channels.channelOf(named);
    const target = (place && channels.targetOf(place)) ?? named;
    if (!channels.targets.includes(target) || looks.isMoot(event, target) || !this.mayHear(target, event.id))
      return;

    // In a chat, the two events that ask for an install are one message.
    const approvalId = place && approvalIdOf(event);
    const suffix = stuckMs === null ? '' : `-stuck-${stuckMs}`;
    this.queue.add({
      target,
      kind: (approvalId ? kindOfApproval(event) : event.type) + suffix,
      topic: (approvalId ?? event.id) + suffix,
      event_id: event.id,
      session_id: runs.table.find(event.runId ?? '')?.sessionId ?? null,
      stuck_ms: stuckMs,
    });
    this.order(target);
  }

  /** A team's channel hears only what its members could read in the log, whatever a route says. */
  mayHear(target: string, eventId: number): boolean {
    return this.deps.reader.isVisible(eventId, this.deps.teams.readerOf(target));
  }

  private order(target: string, notBefore?: Date): void {
    this.postTurn({ target }, { destination: destinationOf(target), coalesce: true, notBefore });
  }

  /** Each turn sends one message and orders the next turn, so that threads and edits get theirs in between. */
  private finish(row: NotificationRow): void {
    this.deps.store.transaction(() => {
      this.queue.removeUpTo(row);
      this.order(row.target);
    });
  }

  private async sendToN8n(target: string): Promise<void> {
    const { channels, reader, teams, dispatch, publicUrl } = this.deps;
    const { n8n } = channels.config;
    const [row] = this.queue.oldest(target, null, 1);
    if (!row || !n8n) return;

    const event = reader.get(row.event_id);
    const ask = askAs(teams.readerOf(target), dispatch);
    const summary = event.type === digestDue.type ? await ask(summaryCommand, {}) : undefined;
    const dashboardUrl = publicUrl === null ? null : publicUrl + pageForEvent(event);
    const body = { ...event, text: describeEvent(event), stuckMs: row.stuck_ms, dashboardUrl, summary };
    await channels.deliver(target, () => postToN8n(n8n, { id: row.topic, eventId: event.id, body }));
    this.finish(row);
  }

  private async sendToChat(target: string): Promise<void> {
    const gate = this.gates.get(target) ?? new FloodGate();
    this.gates.set(target, gate);

    const step = gate.next(this.queue.backlogsOf(target), Date.now());
    if (!step) return;
    if ('waitUntil' in step) return this.order(target, new Date(step.waitUntil));

    const rows = this.queue.oldest(target, step.kind, step.send === 'one' ? 1 : ALL);
    const last = rows.at(-1);
    if (last) await (step.send === 'one' ? this.sendOne(last) : this.sendSummary(rows, last));
    gate.note(step, Date.now());
  }

  private async sendOne(row: NotificationRow): Promise<void> {
    const { reader, looks } = this.deps;
    const event = reader.get(row.event_id);
    const approvalId = approvalIdOf(event);
    const wasPending = approvalId !== undefined && this.approvals.isPending(approvalId);

    await this.send(row, await looks.ofEvent(event, row), {
      runId: looks.runOf(event.runId)?.id ?? null,
      approvalId,
      isDigest: event.type === digestDue.type,
      // It may have been decided while the message was on its way.
      after: () => wasPending && !this.approvals.isPending(approvalId) && this.approvals.redraw(approvalId),
    });
  }

  private async sendSummary(rows: NotificationRow[], last: NotificationRow): Promise<void> {
    const events = rows
      .slice(0, EVENTS_READ_FOR_A_SUMMARY)
      .map(({ event_id }) => this.deps.reader.get(event_id));
    await this.send(last, floodLook(events, rows.length, last.stuck_ms !== null), { runId: null });
  }

  private async send(
    row: NotificationRow,
    { card, tone, prominent }: Look,
    {
      isDigest,
      after,
      ...about
    }: { runId: string | null; approvalId?: string | undefined; isDigest?: boolean; after?: () => unknown },
  ): Promise<void> {
    const { composer, threads } = this.deps;
    const { target, id, made_at, session_id, event_id } = row;
    const sessionId = about.runId === null ? undefined : session_id;
    const key = `${target}/${id}/${made_at}`;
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

    // One message that a service cannot take must neither block the others nor vanish without a word.
    const notes = [
      `The message about event ${event_id} cannot be shown here. \`logs --after ${event_id - 1} --limit 1\` has the event.`,
    ];
    await threads.send(
      { target, key: `${key}/plain`, prominent: true, runId: null, weight: 'plain' },
      composer.compose({ notes }, { key }),
    );
    this.finish(row);
  }
}
