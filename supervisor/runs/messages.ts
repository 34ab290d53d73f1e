import * as z from 'zod';
import { HalError } from '../../protocol/errors.js';
import { runInjected, runResumed } from '../../protocol/events/index.js';
import type { RunView, SignalName, WakeCause } from '../../protocol/temporal/index.js';
import { shorten } from '../../protocol/text.js';
import type { Turn } from '../../protocol/turns.js';
import { column, type RowOf, type SchemaOf, type Table } from '../core/index.js';
import type { RunParts } from './runs.js';

/** With the goal, they have to fit the frame that starts a new session. */
const MAX_BYTES_A_RUN = 400_000;

const WAKE_SIGNALS: Record<WakeCause, SignalName> = {
  job_finished: 'jobEnded',
  delegation_ended: 'runEnded',
  unanswered: 'messageQueued',
};

const COLUMNS = {
  id: column.generated,
  runId: column.text,
  /** Null for a plain `resume`. */
  text: column.textOrNull,
  /** Null for Hal's own message, which has a cause in its place. */
  author: column.textOrNull,
  cause: z.custom<WakeCause>().nullable(),
  delivered: column.flag,
};
export type MessagesSchema = SchemaOf<'messages', typeof COLUMNS>;

/** What people tell a run. A message is a row until its session has it, so no restart loses one. */
export class RunMessages {
  private readonly table: Table<'messages', typeof COLUMNS>;

  constructor(private readonly deps: Pick<RunParts, 'store' | 'table' | 'lifecycle'>) {
    this.table = deps.store.table('messages', COLUMNS);
  }

  add(runId: string, text: string | null, author: string): void {
    const texts = [...this.byPeople(runId).map((message) => message.text), text];
    if (Buffer.byteLength(JSON.stringify(texts)) > MAX_BYTES_A_RUN)
      throw new HalError(
        'too_large',
        `Each new session gets all messages of run ${runId}, and this one would be too much.`,
      );
    this.table.insert({ runId, text, author });
  }

  wake(runId: string, cause: WakeCause, text: string): void {
    this.table.insert({ runId, text, cause });
    this.deps.lifecycle.change(runId, { signal: WAKE_SIGNALS[cause] });
  }

  /** A person's comes before any of Hal's, which max_prompts may be holding back. */
  nextUndelivered(runId: string): RunView['message'] {
    const waiting = this.table.all({ runId, delivered: false });
    const next = waiting.find(({ author }) => author !== null) ?? waiting[0];
    return next ? { id: next.id, by: next.author } : null;
  }

  isUnderWay(runId: string, text: string): boolean {
    return this.table.has({ runId, text, delivered: false });
  }

  deliveredTexts(runId: string): string[] {
    return this.byPeople(runId).flatMap(({ text, delivered }) => (delivered ? (text ?? []) : []));
  }

  /** Oldest first, delivered or not. */
  fromPeople(runId: string): { by: string; text: string }[] {
    return this.byPeople(runId).flatMap(({ author, text }) =>
      author === null || text === null ? [] : { by: author, text },
    );
  }

  latestIdOf(runId: string): number | null {
    return this.byPeople(runId).at(-1)?.id ?? null;
  }

  /** Whether the turn has had this message. A quick turn can end before the message is marked as delivered. */
  isCoveredBy(id: number, { prompts }: Turn): boolean {
    return prompts.some((key) => key.endsWith(`/message/${id}`)) || this.table.has({ id, delivered: true });
  }

  textOf(id: number): string | null {
    return this.table.find({ id })?.text ?? null;
  }

  markDelivered(id: number): void {
    const { store, table: runs, lifecycle } = this.deps;
    store.transaction(() => {
      const message = this.table.find({ id, delivered: false });
      if (!message) return;

      const { runId, text, author, cause } = message;
      this.table.update({ id }, { delivered: true });
      const run = runs.get(runId);
      if (author === null) lifecycle.record(run, runResumed, { cause: cause ?? '' });
      else if (text === null) lifecycle.record(run, runResumed, { cause: 'requested' });
      else lifecycle.record(run, runInjected, { message: shorten(text, 2000), by: author });
      // Its turn may be over already, and the run's holds were worked out with the message still to come.
      lifecycle.change(runId, {});
    });
  }

  private byPeople(runId: string): RowOf<typeof COLUMNS>[] {
    return this.table.all({ runId }).filter(({ author }) => author !== null);
  }
}
