import { pause } from '../../../platform/waiting.js';
import { CATALOGUE, type Command } from '../../../protocol/commands/index.js';
import { HalError } from '../../../protocol/errors.js';
import { type Actor, requireAccess } from '../access/actor.js';
import type { Store } from '../store/store.js';
import type { Audit } from './audit.js';
import type { CommandHandler, Invocation } from './handler.js';
import { type Attempt, IdempotencyTable } from './idempotency.js';

const UNRECORDED_WAIT_MS = 3000;

/** Every surface gives its commands here. It checks access, and writes a change with its audit row. */
export class Dispatcher {
  private readonly handlers: Map<string, CommandHandler>;
  private readonly idempotency: IdempotencyTable;

  constructor(
    private readonly store: Store,
    private readonly audit: Audit,
    handlers: CommandHandler[],
  ) {
    this.idempotency = new IdempotencyTable(store);
    this.handlers = new Map(handlers.map((handler) => [handler.command.name, handler]));
    for (const command of CATALOGUE) this.handlerOf(command);
  }

  async dispatch(command: Command, input: unknown, actor: Actor, idempotencyKey?: string): Promise<unknown> {
    if (command.route.method === 'GET') return (await this.invoke(command, input, actor).prepare())();

    const attempt = { command: command.name, secret: command.secret ?? false, input, actor, idempotencyKey };
    try {
      return await this.change(attempt, this.invoke(command, input, actor));
    } catch (error) {
      this.auditRefusal(attempt, HalError.from(error));
      throw error;
    }
  }

  private invoke(command: Command, input: unknown, actor: Actor): Invocation {
    requireAccess(actor, command);
    return this.handlerOf(command).invoke(input, actor);
  }

  private async change(attempt: Attempt, invocation: Invocation): Promise<unknown> {
    const earlier = this.idempotency.earlierResult(attempt);
    if (earlier) return earlier.result;

    const act = await invocation.prepare();
    try {
      return this.store.transaction(() => {
        // A request with the same key may have finished while this one prepared.
        const concurrent = this.idempotency.earlierResult(attempt);
        if (concurrent) return concurrent.result;

        const result = act();
        this.idempotency.recordResult(attempt, result);
        this.audit.record(attempt.actor, attempt.command, attempt.input);
        return result;
      });
    } catch (error) {
      if (!invocation.actUnrecorded || HalError.from(error).code !== 'storage_failed') throw error;
      // The reply may never come: a node replies only once its events are acknowledged, which a full disk prevents.
      await Promise.race([invocation.actUnrecorded(), pause(UNRECORDED_WAIT_MS)]);
      const message = `The node was told to ${attempt.command}, but the supervisor could not record it.`;
      throw new HalError(
        'storage_failed',
        message,
        "Free some space on the supervisor's disk, then repeat it.",
      );
    }
  }

  private auditRefusal({ actor, command, input }: Attempt, { code }: HalError): void {
    try {
      this.audit.record(actor, command, input, code);
    } catch {
      // A full disk must not hide why the command was refused.
    }
  }

  private handlerOf({ name }: Command): CommandHandler {
    const handler = this.handlers.get(name);
    if (!handler) throw new Error(`No capability handles the command "${name}".`);
    return handler;
  }
}
