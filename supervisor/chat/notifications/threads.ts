import * as z from 'zod';
import type { ChatName } from '../../../protocol/config/channels.js';
import type { Outbox, Post, Store } from '../../core/index.js';
import type { Runs } from '../../runs/index.js';
import type { Channels, ChatChannel, Weight } from '../channels/channels.js';
import type { ChatMessage, Posted } from '../channels/port.js';

const MIGRATIONS = [
  `CREATE TABLE chat_messages (
     name TEXT NOT NULL, channel TEXT NOT NULL, id TEXT NOT NULL, thread TEXT, run_id TEXT, approval_id TEXT,
     UNIQUE (name, channel, id));
   CREATE INDEX chat_messages_by_run ON chat_messages (run_id) WHERE run_id IS NOT NULL;
   CREATE INDEX chat_messages_by_approval ON chat_messages (approval_id) WHERE approval_id IS NOT NULL;`,
];

export const PostedMessage = z.object({ channel: z.string(), thread: z.string().nullable(), id: z.string() });

export interface MessageRow extends Posted {
  name: ChatName;
  run_id: string | null;
  approval_id: string | null;
}

export interface Sending {
  target: string;
  key: string;
  /** It goes to the channel itself, where nobody misses it, and not into its run's thread. */
  prominent: boolean;
  /** A thread other than the run's own. */
  thread?: string | undefined;
  weight?: Weight;
  runId: string | null;
  approvalId?: string | undefined;
  /** Runs in the transaction that records the message. */
  onPosted?: () => void;
}

export const CHANNEL_DESTINATIONS = 'channel/';

/** The outbox's destination of all that goes to a channel. */
export function destinationOf(target: string): string {
  return CHANNEL_DESTINATIONS + target;
}

/** Posts messages, and remembers what each is about. A run's first one in a channel begins its thread there. */
export class Threads {
  private readonly postOpening: Post<{ target: string; posted: Posted; title: string }>;

  constructor(private readonly deps: { store: Store; outbox: Outbox; channels: Channels; runs: Runs }) {
    const { store, outbox, channels } = deps;
    store.migrate('threads', MIGRATIONS);

    const Opening = z.object({ target: z.string(), posted: PostedMessage, title: z.string() });
    this.postOpening = outbox.kind('channel.thread', Opening, async ({ target, posted, title }) => {
      const place = channels.channelOf(target);
      if (place?.channel === posted.channel)
        await channels.deliver(
          target,
          async () => (await channels.chat(place.name)).openThread?.(posted, title),
          'minor',
        );
    });
  }

  /** Gives false if the service will never take it. */
  async send(sending: Sending, message: ChatMessage): Promise<boolean> {
    const { store, channels } = this.deps;
    const { target, key, prominent, runId } = sending;
    const place = channels.channelOf(target);
    if (!place) return false;

    return channels.deliver(
      target,
      async () => {
        const chat = await channels.chat(place.name);
        const root = runId === null ? undefined : this.rootOf(place, runId);
        const thread = prominent ? null : (sending.thread ?? root ?? null);
        const posted = await chat.post({ channel: place.channel, thread, key }, message);
        store.transaction(() => {
          this.record(place, posted, sending);
          if (runId !== null && root === undefined && chat.openThread)
            this.postOpening(
              { target, posted, title: this.titleOf(runId) },
              { destination: destinationOf(target) },
            );
          sending.onPosted?.();
        });
      },
      sending.weight,
    );
  }

  find(place: ChatChannel, id: string): MessageRow | undefined {
    return this.select('name = @name AND channel = @channel AND id = @id', { ...place, id })[0];
  }

  /** The id of the message that began the run's thread in that channel. */
  rootOf(place: ChatChannel, runId: string): string | undefined {
    return this.select('run_id = @runId AND name = @name AND channel = @channel', { ...place, runId })[0]?.id;
  }

  ofApproval(approvalId: string): MessageRow[] {
    return this.select('approval_id = @approvalId', { approvalId });
  }

  private record({ name }: ChatChannel, posted: Posted, { runId, approvalId }: Sending): void {
    if (runId === null && approvalId === undefined) return;
    this.deps.store
      .statement(
        'INSERT OR IGNORE INTO chat_messages VALUES (@name, @channel, @id, @thread, @runId, @approvalId)',
      )
      .run({ ...posted, name, runId, approvalId: approvalId ?? null });
  }

  private titleOf(runId: string): string {
    const { project, goal } = this.deps.runs.table.get(runId);
    return [project, runId, goal].filter(Boolean).join(' · ');
  }

  private select(clause: string, values: object): MessageRow[] {
    return this.deps.store
      .statement<MessageRow>(`SELECT * FROM chat_messages WHERE ${clause} ORDER BY rowid`)
      .all(values);
  }
}
