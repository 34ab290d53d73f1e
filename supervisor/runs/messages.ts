import type { Messages } from '../../activities/index.js';
import { HalError } from '../../protocol/errors.js';
import { runInjected, runResumed } from '../../protocol/events/index.js';
import { shorten } from '../../protocol/text.js';
import type { Turn } from '../../protocol/turns.js';
import type { RunView, WakeCause } from '../../protocol/workflows/index.js';
import type { EventLog, Store } from '../core/index.js';
import type { Lifecycle } from './lifecycle.js';
import type { RunTable } from './table.js';

/** With the goal, they have to fit the frame that starts a new session. */
const MAX_BYTES_A_RUN = 400_000;

const WAKE_NEWS: Record<WakeCause, string> = {
  job_finished: 'a job of the session ended',
  delegation_ended: 'a result has come back',
  unanswered: 'nobody has answered',
};

interface MessageRow {
  id: number;
  run_id: string;
  /** Null for a plain `resume`. */
  text: string | null;
  /** Null for Hal's own word, which has a cause in its place. */
  author: string | null;
  cause: WakeCause | null;
  delivered: number;
}

/** What people tell a run. A message is a row until its session has it, so no restart loses one. */
export class RunMessages implements Messages {
  constructor(
    private readonly store: Store,
    private readonly runs: RunTable,
    private readonly lifecycle: Lifecycle,
    private readonly events: EventLog,
  ) {}

  add(runId: string, text: string | null, author: string): void {
    const texts = [
      ...this.select('run_id = ? AND author IS NOT NULL', runId).map((message) => message.text),
      text,
    ];
    if (Buffer.byteLength(JSON.stringify(texts)) > MAX_BYTES_A_RUN) {
      throw new HalError(
        'too_large',
        `Each new session gets all messages of run ${runId}, and this one would be too much.`,
      );
    }
    this.store
      .statement('INSERT INTO messages (run_id, text, author) VALUES (?, ?, ?)')
      .run(runId, text, author);
  }

  wake(runId: string, cause: WakeCause, text: string): void {
    this.store
      .statement('INSERT INTO messages (run_id, text, cause) VALUES (?, ?, ?)')
      .run(runId, text, cause);
    this.lifecycle.change(runId, { news: WAKE_NEWS[cause] });
  }

  /** A person's comes before any of Hal's, which max_prompts may be holding back. */
  nextUndelivered(runId: string): RunView['message'] {
    const [next] = this.select('run_id = ? AND NOT delivered ORDER BY author IS NULL, id LIMIT 1', runId);
    return next ? { id: next.id, fromHal: next.author === null } : null;
  }

  isUnderWay(runId: string, text: string): boolean {
    return this.select('run_id = ? AND NOT delivered', runId).some((message) => message.text === text);
  }

  deliveredTexts(runId: string): string[] {
    return this.select('run_id = ? AND delivered AND author IS NOT NULL ORDER BY id', runId).flatMap(
      ({ text }) => text ?? [],
    );
  }

  /** Oldest first, delivered or not. */
  fromPeople(runId: string): { by: string; text: string }[] {
    return this.select('run_id = ? ORDER BY id', runId).flatMap(({ author, text }) =>
      author === null || text === null ? [] : { by: author, text },
    );
  }

  latestIdOf(runId: string): number | null {
    return this.select('run_id = ? AND author IS NOT NULL ORDER BY id DESC LIMIT 1', runId)[0]?.id ?? null;
  }

  /** A quick turn can end before its message is marked as delivered, and then it names it. */
  isCoveredBy(messageId: number, { prompts }: Turn): boolean {
    return (
      prompts.some((key) => key.endsWith(`/message/${messageId}`)) ||
      this.select('id = ? AND delivered', messageId).length > 0
    );
  }

  textOf(messageId: number): string | null {
    return this.select('id = ?', messageId)[0]?.text ?? null;
  }

  markDelivered(messageId: number): void {
    this.store.transaction(() => {
      const [message] = this.select('id = ? AND NOT delivered', messageId);
      if (!message) return;
      this.store.statement('UPDATE messages SET delivered = 1 WHERE id = ?').run(messageId);

      const subject = this.lifecycle.subjectOf(this.runs.get(message.run_id));
      if (message.author === null) this.events.record(runResumed, subject, { cause: message.cause ?? '' });
      else if (message.text === null) this.events.record(runResumed, subject, { cause: 'requested' });
      else
        this.events.record(runInjected, subject, {
          message: shorten(message.text, 2000),
          by: message.author,
        });
      // Its turn may be over already, and the run's holds were worked out with the message still to come.
      this.lifecycle.change(message.run_id, {});
    });
  }

  private select(clause: string, value: string | number): MessageRow[] {
    return this.store.statement<MessageRow>(`SELECT * FROM messages WHERE ${clause}`).all(value);
  }
}
