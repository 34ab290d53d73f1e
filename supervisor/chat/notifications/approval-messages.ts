import * as z from 'zod';
import { type Capability, type HookHandler, on, type Outbox, type Post } from '../../core/index.js';
import { type ApprovalInbox, approvalSettled } from '../../runs/index.js';
import type { Channels } from '../channels/channels.js';
import type { Posted } from '../channels/port.js';
import type { Composer } from '../commands/composer.js';
import type { NotificationRenderer } from './renderer.js';
import { destinationOf, PostedMessage, type Threads } from './threads.js';

export interface ApprovalMessageDeps {
  outbox: Outbox;
  channels: Channels;
  inbox: ApprovalInbox;
  composer: Composer;
  threads: Threads;
  looks: NotificationRenderer;
}

/** Redraws each message of an approval when it is decided, wherever that was. */
export class ApprovalMessages implements Capability {
  readonly hookHandlers: HookHandler[];
  private readonly postEdit: Post<{ target: string; posted: Posted; approvalId: string }>;

  constructor(private readonly deps: ApprovalMessageDeps) {
    const { outbox, channels, composer, looks } = deps;
    const Edit = z.object({ target: z.string(), posted: PostedMessage, approvalId: z.string() });

    this.postEdit = outbox.kind('channel.edit', Edit, async ({ target, posted, approvalId }) => {
      const place = channels.channelOf(target);
      const { card, tone } = looks.ofApproval(approvalId);
      const message = composer.compose(card, { key: approvalId, tone });
      // The config may have given the target another channel meanwhile.
      if (place?.channel === posted.channel)
        await channels.deliver(
          target,
          async () => (await channels.chat(place.name)).edit(posted, message),
          'minor',
        );
    });
    this.hookHandlers = [on(approvalSettled, ({ id }) => this.redraw(id))];
  }

  isPending(approvalId: string): boolean {
    return this.deps.inbox.table.find(approvalId)?.state === 'pending';
  }

  redraw(approvalId: string): void {
    for (const { name, channel, thread, id } of this.deps.threads.ofApproval(approvalId)) {
      const target = this.deps.channels.targetOf({ name, channel });
      if (target !== undefined)
        this.postEdit(
          { target, posted: { channel, thread, id }, approvalId },
          { destination: destinationOf(target) },
        );
    }
  }
}
