import * as z from 'zod';
import { type Capability, on, type Post } from '../../core/index.js';
import { approvalSettled, type RunServices } from '../../runs/index.js';
import type { Channels } from '../channels/channels.js';
import type { Posted } from '../channels/port.js';
import type { MessageComposer } from '../commands/composer.js';
import type { NotificationRenderer } from './renderer.js';
import { destinationOf, PostedMessage, type Threads } from './threads.js';

export interface ApprovalMessageDeps extends RunServices {
  channels: Channels;
  composer: MessageComposer;
  threads: Threads;
  renderer: NotificationRenderer;
}

/** Redraws each message of an approval when it is decided, wherever that was. */
export class ApprovalMessages implements Capability {
  readonly hookHandlers = [on(approvalSettled, ({ id }) => this.redraw(id))];
  private readonly postEdit: Post<{ target: string; posted: Posted; approvalId: string }>;

  constructor(private readonly deps: ApprovalMessageDeps) {
    const { outbox, channels, composer, renderer } = deps;
    const Edit = z.object({ target: z.string(), posted: PostedMessage, approvalId: z.string() });

    this.postEdit = outbox.kind('channel.edit', Edit, async ({ target, posted, approvalId }) => {
      const { card, tone } = renderer.ofApproval(approvalId);
      const message = composer.compose(card, { key: approvalId, tone });
      await channels.amend(target, posted, (chat) => chat.edit(posted, message));
    });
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
