import { EventEmitter, once } from 'node:events';
import { pause } from '../../platform/waiting.js';
import { noticesOf, runCommand, transcriptCommand } from '../../protocol/commands/index.js';
import { formatCost, shortCommit } from '../../protocol/format.js';
import { isFinal, type Run, doneLabelOf } from '../../protocol/records/index.js';
import { CommandError } from '../errors.js';
import { AskRelay } from './ask-relay.js';
import { TranscriptTracker } from './transcript-tracker.js';
import type { SessionDeps, EditorNotifier } from './editor-notifier.js';

const MIN_POLL_INTERVAL_MS = 500;
/** The next poll waits this many times as long as the last one took, so that long transcripts do not load the node. */
const POLL_INTERVAL_FACTOR = 10;
const TRANSCRIPT_TAIL = 200;

function describeRun({ id, state, reason, detail, summary, verified, commit, ...cost }: Run): string {
  if (state !== 'done') return `Run ${id} is ${state}${reason ? ` (${reason})` : ''}. ${detail ?? ''}`.trim();
  const facts = [
    doneLabelOf({ verified, reason }),
    commit && `at ${shortCommit(commit)}`,
    cost.costUsd !== null && formatCost(cost),
  ];
  return [`Run ${id} is done: ${facts.filter(Boolean).join(', ')}.`, detail, summary]
    .filter(Boolean)
    .join(' ');
}

/** Polls one run and sends its transcript, state and asks to the editor, until the run ends or `stop` is called. */
export class RunFollower {
  readonly asks: AskRelay;

  private readonly trackers = new Map<string, TranscriptTracker>();
  private readonly polls = new EventEmitter<{ polled: [startedAt: number] }>();
  private readonly stopped = new AbortController();
  private readonly shownNotices = new Set<string>();
  private lastState = '';
  private lastError = '';
  private wasWaitingForEditor = false;

  constructor(
    public run: Run,
    private readonly deps: SessionDeps,
    private readonly notifier: EditorNotifier,
  ) {
    this.asks = new AskRelay(deps, notifier);
  }

  /** Resolves after the first poll, and keeps polling in the background. */
  async start({ isReplay }: { isReplay: boolean }): Promise<void> {
    const { id, project, node, harness } = this.run;
    await this.notifier.send(`Run ${id} on ${project}, at node ${node} with ${harness}.`);
    await this.poll(isReplay);
    void this.pollUntilEnded();
  }

  get hasStopped(): boolean {
    return this.stopped.signal.aborted;
  }

  stop(): void {
    this.stopped.abort();
    this.asks.cancelRequests();
  }

  /** Resolves when the run has ended or needs a person. Polls that began before this call are stale, and ignored. */
  async waitUntilSettled(cancelled: AbortSignal): Promise<void> {
    const since = performance.now();
    const signal = AbortSignal.any([cancelled, this.stopped.signal]);
    while (!signal.aborted) {
      const [startedAt = 0] = await once(this.polls, 'polled', { signal }).catch(() => []);
      const needsPerson = ['waiting', 'paused'].includes(this.run.state) && !this.asks.isWaitingForEditor;
      if (startedAt > since && (needsPerson || this.asks.openQuestion)) return;
    }
  }

  private async pollUntilEnded(): Promise<void> {
    const { signal } = this.stopped;
    for (let tookMs = 0; !isFinal(this.run.state);) {
      await pause(Math.min(10_000, Math.max(MIN_POLL_INTERVAL_MS, POLL_INTERVAL_FACTOR * tookMs)), signal);
      if (signal.aborted) return;
      const startedAt = performance.now();
      if (await this.poll(false)) this.polls.emit('polled', startedAt);
      tookMs = performance.now() - startedAt;
    }
    this.stop();
  }

  /** Returns whether `run` is now current. A repeated error is shown once, and only a permanent one stops polling. */
  private async poll(isReplay: boolean): Promise<boolean> {
    try {
      const { result: run } = await this.deps.client.call(runCommand, { id: this.run.id });
      await this.showTranscripts(run, isReplay);
      await this.asks.refresh(run);
      // An ask that was decided between fetching the run and fetching its approvals makes the run's state stale.
      const isStale = run.reason === 'approval' && !this.asks.isWaitingForEditor && this.wasWaitingForEditor;
      this.wasWaitingForEditor = this.asks.isWaitingForEditor;
      this.run = run;
      await this.showState();
      this.lastError = '';
      return !isStale;
    } catch (error) {
      const failure = CommandError.from(error);
      if (failure.message !== this.lastError)
        await this.notifier.send(
          `${failure.message} ${failure.retryable ? 'Trying again.' : failure.body.hint}`,
        );
      this.lastError = failure.message;
      if (!failure.retryable) this.stop();
      return false;
    }
  }

  private async showTranscripts({ sessionIds, sessionId: current }: Run, isReplay: boolean): Promise<void> {
    for (const target of sessionIds) {
      // Skip ended sessions, except the one that was current at the last poll: it may have written more since.
      if (this.trackers.has(target) && target !== current && target !== this.run.sessionId) continue;
      const fetched = await this.deps.client
        .call(transcriptCommand, { target, tail: TRANSCRIPT_TAIL })
        .catch(() => undefined);
      // The node may be offline. The run's state reports that.
      if (!fetched) continue;

      const tracker = this.trackers.get(target) ?? new TranscriptTracker(target);
      this.trackers.set(target, tracker);
      for (const update of tracker.newUpdates(fetched.result, isReplay))
        await this.notifier.sendUpdate(update);
    }
  }

  private async showState(): Promise<void> {
    const { run } = this;
    for (const notice of [...noticesOf(run), ...run.cautions]) {
      if (!this.shownNotices.has(notice)) await this.notifier.send(notice);
      this.shownNotices.add(notice);
    }
    const state = `${run.state} ${run.reason}`;
    const isObvious = (run.state === 'working' && run.reason === null) || this.asks.isWaitingForEditor;
    if (state !== this.lastState && !isObvious) await this.notifier.send(describeRun(run));
    this.lastState = state;
  }
}
