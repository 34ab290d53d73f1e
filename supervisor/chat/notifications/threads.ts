import * as z from 'zod';
import { CHATS } from '../../../protocol/config/channels.js';
import { column, type Post, type RowOf, type SchemaOf, type Table } from '../../core/index.js';
import type { RunServices } from '../../runs/index.js';
import type { Channels, ChatChannel, MessageWeight } from '../channels/channels.js';
import type { ChatMessage, Posted } from '../channels/port.js';

const MIGRATIONS = [
  `CREATE TABLE chat_messages (
     name TEXT NOT NULL, channel TEXT NOT NULL, id TEXT NOT NULL, thread TEXT, run_id TEXT, approval_id TEXT,
     UNIQUE (name, channel, id));
   CREATE INDEX chat_messages_by_run ON chat_messages (run_id) WHERE run_id IS NOT NULL;
   CREATE INDEX chat_messages_by_approval ON chat_messages (approval_id) WHERE approval_id IS NOT NULL;`,
];

export const PostedMessage = z.object({ channel: z.string(), thread: z.string().nullable(), id: z.string() });

const COLUMNS = {
  ...PostedMessage.shape,
  name: z.enum(CHATS),
  runId: column.textOrNull,
  approvalId: column.textOrNull,
};
export type ChatMessagesSchema = SchemaOf<'chatMessages', typeof COLUMNS>;
type MessageRow = RowOf<typeof COLUMNS>;

export interface SendOptions {
  target: string;
  key: string;
  /** It goes to the channel itself, where nobody misses it, and not into its run's thread. */
  prominent: boolean;
  /** A thread other than the run's own. */
  thread?: string | undefined;
  weight?: MessageWeight;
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
  private readonly table: Table<'chatMessages', typeof COLUMNS>;
  private readonly postOpenThread: Post<{ target: string; posted: Posted; title: string }>;

  constructor(private readonly deps: RunServices & { channels: Channels }) {
    const { store, outbox, channels } = deps;
    this.table = store.migrate('threads', MIGRATIONS).table('chatMessages', COLUMNS);

    const OpenThread = z.object({ target: z.string(), posted: PostedMessage, title: z.string() });
    this.postOpenThread = outbox.kind('channel.thread', OpenThread, ({ target, posted, title }) =>
      channels.amend(target, posted, (chat) => chat.openThread?.(posted, title)),
    );
  }

  /** Gives false if the service will never take it. */
  async send(options: SendOptions, message: ChatMessage): Promise<boolean> {
    const { store, channels } = this.deps;
    const { target, key, prominent, runId, approvalId } = options;
    const place = channels.channelOf(target);
    if (!place) return false;

    return channels.deliver(
      target,
      async () => {
        const chat = await channels.chat(place.name);
        const root = runId === null ? undefined : this.rootOf(place, runId);
        const thread = prominent ? null : (options.thread ?? root ?? null);
        const posted = await chat.post({ channel: place.channel, thread, key }, message);
        store.transaction(() => {
          if (runId !== null || approvalId !== undefined)
            this.table.insert({ ...posted, name: place.name, runId, approvalId }, 'ignore');
          if (runId !== null && root === undefined && chat.openThread)
            this.postOpenThread(
              { target, posted, title: this.titleOf(runId) },
              { destination: destinationOf(target) },
            );
          options.onPosted?.();
        });
      },
      options.weight,
    );
  }

  find(place: ChatChannel, id: string): MessageRow | undefined {
    return this.table.find({ ...place, id });
  }

  /** The id of the message that began the run's thread in that channel. */
  rootOf(place: ChatChannel, runId: string): string | undefined {
    const inChannel = this.table.db
      .selectFrom('chatMessages')
      .select('id')
      .where((eb) => eb.and({ runId, ...place }));
    return this.deps.store.queries.first(inChannel.orderBy('rowid').limit(1))?.id;
  }

  ofApproval(approvalId: string): MessageRow[] {
    return this.table.all({ approvalId });
  }

  private titleOf(runId: string): string {
    const { project, goal } = this.deps.runs.table.get(runId);
    return [project, runId, goal].filter(Boolean).join(' · ');
  }
}
