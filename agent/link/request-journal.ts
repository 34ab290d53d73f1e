import * as z from 'zod';
import { explainError } from '../../platform/file-errors.js';
import type { Logger } from '../../platform/log.js';
import { HalError } from '../../protocol/errors.js';
import type { RequestType } from '../../protocol/requests/index.js';
import type { RequestFrame, ResultFrame } from '../../protocol/wire.js';
import type { IsOpenRun } from '../storage/keep-pruning.js';
import { RecordFolder } from '../storage/record-folder.js';

export interface RequestHandler {
  type: RequestType<unknown, unknown>;
  act(args: unknown, key: string): Promise<unknown>;
}

/** A handler may run again with the same key after a crash, so it must be idempotent. */
export function serve<Args, Result>(
  type: RequestType<Args, Result>,
  act: (args: Args, key: string) => Result | Promise<Result>,
): RequestHandler {
  return { type, act: async (args, key) => act(type.args.parse(args), key) };
}

const JournalEntry = z.object({ key: z.string(), finished: z.boolean(), value: z.unknown().optional() });

function runIdIn(args: unknown): string | undefined {
  return z.object({ runId: z.string() }).safeParse(args).data?.runId;
}

/** Makes each request take effect once. Failures are not stored, so a repeat tries again. */
export class RequestJournal {
  private readonly entries: RecordFolder<z.infer<typeof JournalEntry>>;
  private readonly handlers: Map<string, RequestHandler>;
  private readonly inFlight = new Map<string, Promise<unknown>>();

  constructor(
    folder: string,
    handlers: RequestHandler[],
    private readonly log: Logger,
  ) {
    this.entries = new RecordFolder(folder, JournalEntry);
    this.handlers = new Map(handlers.map((handler) => [handler.type.name, handler]));
  }

  get isIdle(): boolean {
    return this.inFlight.size === 0;
  }

  get names(): string[] {
    return [...this.handlers.keys()];
  }

  prune(isOpenRun: IsOpenRun): void {
    // A run's keys begin with its id.
    this.entries.prune(({ key }) => !isOpenRun(key.split('/')[0] ?? key));
  }

  async answer(request: RequestFrame): Promise<ResultFrame> {
    const { key, name } = request;
    const work = this.inFlight.get(key) ?? this.perform(request).finally(() => this.inFlight.delete(key));
    this.inFlight.set(key, work);
    try {
      return { type: 'result', key, ok: true, value: await work };
    } catch (thrown) {
      const error = explainError(thrown);
      if (error.code === 'internal')
        this.log.error({ err: thrown, key, runId: runIdIn(request.args) }, `The request ${name} failed.`);
      return { type: 'result', key, ok: false, error: error.toBody() };
    }
  }

  private async perform({ key, name, args }: RequestFrame): Promise<unknown> {
    const handler = this.handlers.get(name);
    if (!handler) throw new HalError('unknown_request', `This node does not know the request "${name}".`);
    if (handler.type.repeatable) return handler.act(args, key);

    const entry = this.entries.get(key);
    if (entry?.finished) return entry.value;

    // Write first, so that a node which cannot keep its journal does not act at all.
    this.record(handler, { key, finished: false });
    const value = await handler.act(args, key);
    this.log.info({ key, runId: runIdIn(args) }, name);
    this.record(handler, { key, finished: true, value });
    return value;
  }

  private record({ type }: RequestHandler, entry: z.infer<typeof JournalEntry>): void {
    try {
      this.entries.put(entry.key, entry);
    } catch (error) {
      if (!type.brake) throw error;
      this.log.error({ err: error }, `The brake ${type.name} acts, but is unrecorded.`);
    }
  }
}
