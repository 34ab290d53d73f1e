import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import * as z from 'zod';
import { type Card, textOf } from '../../../protocol/cards.js';
import {
  answerCommand,
  type Command,
  injectCommand,
  transcriptCommand,
} from '../../../protocol/commands/index.js';
import { sessionIdle } from '../../../protocol/events/index.js';
import { oneLine } from '../../../protocol/text.js';
import type { TranscriptEntry, Turn } from '../../../protocol/turns.js';
import {
  type Capability,
  column,
  type Dispatch,
  dispatchAs,
  HAL,
  maySee,
  onEvent,
  type Post,
  type SchemaOf,
  type Table,
} from '../../core/index.js';
import type { ApprovalRow, RunServices, StoredRun } from '../../runs/index.js';
import type { Channels } from '../channels/channels.js';
import type { Person, TypedReply } from '../channels/port.js';
import type { MessageComposer } from '../commands/composer.js';
import type { ChatCommandHandler } from '../commands/handler.js';
import { destinationOf, type Threads } from './threads.js';

const MIGRATIONS = [
  // A row stays after its answer, as a service may deliver a reply again.
  `CREATE TABLE chat_replies (
     target TEXT NOT NULL, id TEXT NOT NULL, run_id TEXT NOT NULL, thread TEXT, awaits_answer INTEGER NOT NULL, message_id INTEGER,
     UNIQUE (target, id));
   CREATE INDEX unanswered_replies ON chat_replies (run_id) WHERE awaits_answer;`,
];

const COLUMNS = {
  target: column.text,
  id: column.text,
  runId: column.text,
  thread: column.textOrNull,
  awaitsAnswer: column.flag,
  /** The run message that the reply became. Null if it answered a question, or was not passed on. */
  messageId: column.numberOrNull,
};
export type ChatRepliesSchema = SchemaOf<'chatReplies', typeof COLUMNS>;

const TRANSCRIPT_TAIL = 200;
/** The tolerated difference between the service's clock and the supervisor's. */
const CLOCK_SKEW_MS = 2000;

const InThread = z.object({
  target: z.string(),
  runId: z.string(),
  thread: z.string().nullable(),
  key: z.string(),
});
const Receipt = InThread.extend({ text: z.string() });
const Answer = InThread.extend({
  sessionId: z.string(),
  summary: z.string(),
  messageId: z.number().nullable(),
});

interface Outcome {
  receipt: string;
  awaitsAnswer: boolean;
  messageId: number | null;
}

function notForwarded(receipt: string): Outcome {
  return { receipt, awaitsAnswer: false, messageId: null };
}

function quoted({ id, subject }: ApprovalRow): string {
  return `"${oneLine(subject, 100)}" (${id})`;
}

export type ReplyDeps = RunServices & {
  channels: Channels;
  handler: ChatCommandHandler;
  composer: MessageComposer;
  threads: Threads;
  dispatch: Dispatch;
};

/** The session's first text after `message`, and its last. What lies between is its work, not its answer. */
function answerIn(entries: TranscriptEntry[], message: string | null): string {
  const asked = entries.findLastIndex(
    ({ role, text }) => role === 'user' && message !== null && text.includes(message),
  );
  const said = entries.slice(asked + 1).filter(({ role }) => role === 'assistant');
  return [...new Set([asked < 0 ? undefined : said[0], said.at(-1)])]
    .flatMap((entry) => entry?.text ?? [])
    .join('\n\n');
}

/** A reply in a run's thread goes to its session, and the session's answer comes back there. */
export class Replies implements Capability {
  readonly projections = [
    onEvent(sessionIdle, (event, { turn }) => {
      const run =
        turn && !turn.interruptedBy && !turn.error ? this.deps.runs.lifecycle.runOf(event) : undefined;
      if (run && turn) this.queueAnswers(run, turn);
    }),
  ];
  private readonly table: Table<'chatReplies', typeof COLUMNS>;
  private readonly postReceipt: Post<z.infer<typeof Receipt>>;
  private readonly postAnswer: Post<z.infer<typeof Answer>>;

  constructor(private readonly deps: ReplyDeps) {
    const { store, outbox } = deps;
    this.table = store.migrate('replies', MIGRATIONS).table('chatReplies', COLUMNS);
    this.postReceipt = outbox.kind('channel.word', Receipt, ({ text, ...place }) =>
      this.sendToThread(place, { notes: [text] }),
    );
    this.postAnswer = outbox.kind('channel.answer', Answer, (answer) => this.sendAnswer(answer));
  }

  /** Gives false if the reply is in no run's thread. */
  async receive(person: Person, reply: TypedReply): Promise<boolean> {
    const { store, channels, threads } = this.deps;
    const { id, to, thread } = reply;
    const place = { name: person.chat, channel: person.channel };
    const target = channels.targetOf(place);
    const about = [to, thread]
      .map((messageId) => threads.find(place, messageId ?? ''))
      .find((message) => message?.runId);
    if (target === undefined || !about?.runId || !this.maySeeRun(target, about.runId)) return false;
    if (this.table.has({ target, id })) return true;

    const runId = about.runId;
    // The first message of a run's thread stands for the whole run, whatever it was about.
    const approvalId = about.id === to || about.id !== threads.rootOf(place, runId) ? about.approvalId : null;
    const { receipt, awaitsAnswer, messageId } = await this.forward(person, reply, {
      runId,
      approvalId,
      key: `${target}/${id}`,
    });
    store.transaction(() => {
      if (!this.table.insert({ target, id, runId, thread, awaitsAnswer, messageId }, 'ignore')) return;
      this.postReceipt(
        { target, runId, thread, text: receipt, key: randomUUID() },
        { destination: destinationOf(target) },
      );
    });
    return true;
  }

  /** The run's project may have gone to another team since its thread began. */
  private maySeeRun(target: string, runId: string): boolean {
    return maySee(this.deps.teams.readerOf(target), this.deps.runs.table.get(runId).project);
  }

  private async forward(
    person: Person,
    { text, at }: TypedReply,
    { runId, approvalId, key }: { runId: string; approvalId: string | null; key: string },
  ): Promise<Outcome> {
    const { inbox, runs, handler, dispatch } = this.deps;
    if (text.trim() === '')
      return notForwarded(
        'Hal sees no text in that reply. On Discord, mention the bot or turn on its Message Content Intent.',
      );

    const pending = inbox.table.pendingOf(runId);
    const questions = pending.filter(({ kind }) => kind === 'question');
    const question = questions.find(({ id }) => id === approvalId) ?? questions[0];
    // A "yes" to one question must never be taken for a "yes" to the next.
    if (
      question &&
      question.id !== approvalId &&
      (approvalId !== null || Date.parse(question.createdAt) > at + CLOCK_SKEW_MS)
    )
      return notForwarded(
        `That was not passed on: it was written to something earlier, and the session now asks ${quoted(question)}.`,
      );

    const command: Command = question ? answerCommand : injectCommand;
    try {
      await dispatch(
        command,
        question ? { id: question.id, text } : { target: runId, message: text },
        handler.actorOf(person),
        key,
      );
    } catch (error) {
      return notForwarded(
        `That was not passed on. ${handler.refusalCard(person, error, command).notes?.map(textOf).join(' ')}`,
      );
    }
    if (question)
      return { receipt: `That answers ${quoted(question)}.`, awaitsAnswer: true, messageId: null };

    const [open] = pending;
    const receipt = open
      ? `That decides nothing: the session reads it only after ${quoted(open)} is approved or denied.`
      : 'Passed on. The answer comes when the turn ends.';
    return { receipt, awaitsAnswer: true, messageId: runs.messages.latestIdOf(runId) };
  }

  private queueAnswers({ id: runId, sessionId }: StoredRun, turn: Turn): void {
    const { store, runs } = this.deps;
    const replies = this.table.db.selectFrom('chatReplies').selectAll().where('runId', '=', runId);
    // SQLite uses the partial index only for this literal condition.
    const covered = store.queries
      .all(replies.where(sql<boolean>`awaits_answer`).orderBy('rowid'))
      .filter(({ messageId }) => messageId === null || runs.messages.isCoveredBy(messageId, turn));

    for (const [index, { target, id, thread, messageId }] of covered.entries()) {
      this.table.update({ target, id }, { awaitsAnswer: false });
      if (covered.findIndex((other) => other.target === target && other.thread === thread) < index) continue;
      const answer = {
        target,
        runId,
        thread,
        key: randomUUID(),
        sessionId: sessionId ?? '',
        summary: turn.report.summary,
        messageId,
      };
      this.postAnswer(answer, { destination: destinationOf(target) });
    }
  }

  /** Only the node has the transcript. If it cannot be asked, the turn's summary is sent. */
  private async sendAnswer(answer: z.infer<typeof Answer>): Promise<void> {
    const { sessionId, summary, messageId, ...place } = answer;
    const { runs, dispatch } = this.deps;
    const ask = dispatchAs(HAL, dispatch);
    const transcript = await ask(transcriptCommand, { target: sessionId, tail: TRANSCRIPT_TAIL }).catch(
      () => undefined,
    );
    const text = answerIn(
      transcript?.entries ?? [],
      messageId === null ? null : runs.messages.textOf(messageId),
    );
    await this.sendToThread(place, {
      title: 'The session answers',
      notes: [text || summary || 'It ended its turn without a word.'],
    });
  }

  private async sendToThread(
    { target, runId, thread, key }: z.infer<typeof InThread>,
    card: Card,
  ): Promise<void> {
    const { composer, threads } = this.deps;
    if (!this.maySeeRun(target, runId)) return;
    await threads.send(
      { target, runId, key, thread: thread ?? undefined, prominent: thread === null },
      composer.compose(card, { key }),
    );
  }
}
