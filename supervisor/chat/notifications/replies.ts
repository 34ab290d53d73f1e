import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { type Card, textOf } from '../../../protocol/cards.js';
import {
  answerCommand,
  type Ask,
  type Command,
  injectCommand,
  transcriptCommand,
} from '../../../protocol/commands/index.js';
import { sessionIdle } from '../../../protocol/events/index.js';
import { oneLine } from '../../../protocol/text.js';
import type { TranscriptEntry, Turn } from '../../../protocol/turns.js';
import {
  type Capability,
  type Dispatch,
  maySee,
  onEvent,
  type Outbox,
  type Post,
  type Projection,
  type Store,
  type Teams,
} from '../../core/index.js';
import type { ApprovalInbox, ApprovalRow, StoredRun, Runs } from '../../runs/index.js';
import type { Channels } from '../channels/channels.js';
import type { Person, TypedReply } from '../channels/port.js';
import type { Composer } from '../commands/composer.js';
import type { ChatCommandHandler } from '../commands/handler.js';
import { destinationOf, type Threads } from './threads.js';

const MIGRATIONS = [
  // A row stays after its answer, as a service may deliver a reply again.
  `CREATE TABLE chat_replies (
     target TEXT NOT NULL, id TEXT NOT NULL, run_id TEXT NOT NULL, thread TEXT, awaits_answer INTEGER NOT NULL, message_id INTEGER,
     UNIQUE (target, id));
   CREATE INDEX unanswered_replies ON chat_replies (run_id) WHERE awaits_answer;`,
];

const TRANSCRIPT_TAIL = 200;
/** Between the service's clock and ours. */
const CLOCK_SLACK_MS = 2000;

const InThread = z.object({
  target: z.string(),
  runId: z.string(),
  thread: z.string().nullable(),
  key: z.string(),
});
const Word = InThread.extend({ text: z.string() });
const Answer = InThread.extend({
  sessionId: z.string(),
  summary: z.string(),
  messageId: z.number().nullable(),
});

interface Outcome {
  word: string;
  awaitsAnswer: boolean;
  messageId: number | null;
}

function unsent(word: string): Outcome {
  return { word, awaitsAnswer: false, messageId: null };
}

function quoted({ id, subject }: ApprovalRow): string {
  return `"${oneLine(subject, 100)}" (${id})`;
}

export interface ReplyDeps {
  store: Store;
  outbox: Outbox;
  channels: Channels;
  runs: Runs;
  teams: Teams;
  inbox: ApprovalInbox;
  desk: ChatCommandHandler;
  composer: Composer;
  threads: Threads;
  dispatch: Dispatch;
  ask: Ask;
}

/** A session first reacts to a message, and sums up when it stops. What lies between is its work. */
export function answerIn(entries: TranscriptEntry[], message: string | null): string {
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
  readonly projections: Projection[];
  private readonly postWord: Post<z.infer<typeof Word>>;
  private readonly postAnswer: Post<z.infer<typeof Answer>>;

  constructor(private readonly deps: ReplyDeps) {
    const { store, outbox, runs } = deps;
    store.migrate('replies', MIGRATIONS);
    this.postWord = outbox.kind('channel.word', Word, ({ text, ...place }) =>
      this.say(place, { notes: [text] }),
    );
    this.postAnswer = outbox.kind('channel.answer', Answer, (answer) => this.sendAnswer(answer));

    this.projections = [
      onEvent(sessionIdle, (event, { turn }) => {
        const run = turn && !turn.interruptedBy && !turn.error ? runs.lifecycle.runOf(event) : undefined;
        if (run && turn) this.orderAnswers(run, turn);
      }),
    ];
  }

  /** Gives false if the reply is about no run. */
  async hear(person: Person, reply: TypedReply): Promise<boolean> {
    const { store, channels, threads } = this.deps;
    const { id, to, thread } = reply;
    const place = { name: person.chat, channel: person.channel };
    const target = channels.targetOf(place);
    const about = [to, thread]
      .map((messageId) => threads.find(place, messageId ?? ''))
      .find((message) => message?.run_id);
    if (target === undefined || !about?.run_id || !this.mayHearOf(target, about.run_id)) return false;
    if (this.wasHeard(target, id)) return true;

    const runId = about.run_id;
    // The first message of a run's thread stands for the whole run, whatever it was about.
    const meant = about.id === to || about.id !== threads.rootOf(place, runId) ? about.approval_id : null;
    const { word, awaitsAnswer, messageId } = await this.passOn(person, reply, {
      runId,
      meant,
      key: `${target}/${id}`,
    });
    store.transaction(() => {
      if (this.wasHeard(target, id)) return;
      store
        .statement('INSERT INTO chat_replies VALUES (?, ?, ?, ?, ?, ?)')
        .run(target, id, runId, thread, Number(awaitsAnswer), messageId);
      this.postWord(
        { target, runId, thread, text: word, key: randomUUID() },
        { destination: destinationOf(target) },
      );
    });
    return true;
  }

  /** The run's project may have gone to another team since its thread began. */
  private mayHearOf(target: string, runId: string): boolean {
    return maySee(this.deps.teams.readerOf(target), this.deps.runs.table.get(runId).project);
  }

  private wasHeard(target: string, id: string): boolean {
    return (
      this.deps.store
        .statement<object>('SELECT 1 FROM chat_replies WHERE target = ? AND id = ?')
        .get(target, id) !== undefined
    );
  }

  private async passOn(
    person: Person,
    { text, at }: TypedReply,
    { runId, meant, key }: { runId: string; meant: string | null; key: string },
  ): Promise<Outcome> {
    const { inbox, runs, desk, dispatch } = this.deps;
    if (text.trim() === '')
      return unsent(
        'Hal sees no text in that reply. On Discord, mention the bot or turn on its Message Content Intent.',
      );

    const pending = inbox.table.pendingOf(runId);
    const questions = pending.filter(({ kind }) => kind === 'question');
    const question = questions.find(({ id }) => id === meant) ?? questions[0];
    // A "yes" to one question must never be taken for a "yes" to the next.
    if (
      question &&
      question.id !== meant &&
      (meant !== null || Date.parse(question.createdAt) > at + CLOCK_SLACK_MS)
    )
      return unsent(
        `That was not passed on: it was written to something earlier, and the session now asks ${quoted(question)}.`,
      );

    const command: Command = question ? answerCommand : injectCommand;
    try {
      await dispatch(
        command,
        question ? { id: question.id, text } : { target: runId, message: text },
        desk.actorOf(person),
        key,
      );
    } catch (error) {
      return unsent(
        `That was not passed on. ${desk.refusalCard(person, error, command).notes?.map(textOf).join(' ')}`,
      );
    }
    if (question) return { word: `That answers ${quoted(question)}.`, awaitsAnswer: true, messageId: null };

    const [open] = pending;
    const word = open
      ? `That decides nothing: the session reads it only after ${quoted(open)} is approved or denied.`
      : 'Passed on. The answer comes when the turn ends.';
    return { word, awaitsAnswer: true, messageId: runs.messages.latestIdOf(runId) };
  }

  private orderAnswers({ id: runId, sessionId: session_id }: StoredRun, turn: Turn): void {
    const { store, runs } = this.deps;
    const covered = store
      .statement<{ target: string; id: string; thread: string | null; messageId: number | null }>(
        'SELECT target, id, thread, message_id AS messageId FROM chat_replies WHERE run_id = ? AND awaits_answer ORDER BY rowid',
      )
      .all(runId)
      .filter(({ messageId }) => messageId === null || runs.messages.isCoveredBy(messageId, turn));

    for (const [index, { target, id, thread, messageId }] of covered.entries()) {
      store
        .statement('UPDATE chat_replies SET awaits_answer = 0 WHERE target = ? AND id = ?')
        .run(target, id);
      if (covered.findIndex((other) => other.target === target && other.thread === thread) < index) continue;
      const answer = {
        target,
        runId,
        thread,
        key: randomUUID(),
        sessionId: session_id ?? '',
        summary: turn.report.summary,
        messageId,
      };
      this.postAnswer(answer, { destination: destinationOf(target) });
    }
  }

  /** The words are fetched only now, as the supervisor stores no transcript. A node that is away leaves the turn's summary. */
  private async sendAnswer({
    sessionId,
    summary,
    messageId,
    ...place
  }: z.infer<typeof Answer>): Promise<void> {
    const { runs, ask } = this.deps;
    const transcript = await ask(transcriptCommand, { target: sessionId, tail: TRANSCRIPT_TAIL }).catch(
      () => undefined,
    );
    const text = answerIn(
      transcript?.entries ?? [],
      messageId === null ? null : runs.messages.textOf(messageId),
    );
    await this.say(place, {
      title: 'The session answers',
      notes: [text || summary || 'It ended its turn without a word.'],
    });
  }

  private async say({ target, runId, thread, key }: z.infer<typeof InThread>, card: Card): Promise<void> {
    const { composer, threads } = this.deps;
    if (!this.mayHearOf(target, runId)) return;
    await threads.send(
      { target, runId, key, thread: thread ?? undefined, prominent: thread === null },
      composer.compose(card, { key }),
    );
  }
}
