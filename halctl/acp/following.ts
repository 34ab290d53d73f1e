import { EventEmitter, once } from 'node:events';
import { pause } from '../../platform/waiting.js';
import { noticesOf, runCommand, transcriptCommand } from '../../protocol/commands/index.js';
import { formatUsd, shortCommit } from '../../protocol/format.js';
import { isFinal, type Run, verdictOf } from '../../protocol/records.js';
import { Failure } from '../failure.js';
import { Asks } from './asks.js';
import { Feed } from './feed.js';
import type { SessionPorts, Voice } from './voice.js';

const LEAST_PAUSE_MS = 500;
/** A long transcript takes its node a while to read, and is then read less often. */
const PAUSE_PER_READING = 10;
const ENTRIES = 200;

function describe({ id, state, reason, detail, summary, verified, commit, costUsd }: Run): string {
  if (state !== 'done') return `Run ${id} is ${state}${reason ? ` (${reason})` : ''}. ${detail ?? ''}`.trim();
  const facts = [
    verdictOf({ verified, reason }),
    commit && `at ${shortCommit(commit)}`,
    costUsd !== null && formatUsd(costUsd),
  ];
  return [`Run ${id} is done: ${facts.filter(Boolean).join(', ')}.`, detail, summary]
    .filter(Boolean)
    .join(' ');
}

/** Keeps an editor up to date with one run, until that ends or the editor goes. */
export class Following {
  readonly asks: Asks;

  private readonly feeds = new Map<string, Feed>();
  private readonly readings = new EventEmitter<{ read: [startedAt: number] }>();
  private readonly stopped = new AbortController();
  private readonly told = new Set<string>();
  private standing = '';
  private trouble = '';
  private wasAwaiting = false;

  constructor(
    public run: Run,
    private readonly ports: SessionPorts,
    private readonly voice: Voice,
  ) {
    this.asks = new Asks(ports, voice);
  }

  /** Resolves when what has happened so far is shown. */
  async start({ isReplay }: { isReplay: boolean }): Promise<void> {
    const { id, project, node, harness } = this.run;
    await this.voice.say(`Run ${id} on ${project}, at node ${node} with ${harness}.`);
    await this.read(isReplay);
    void this.keepReading();
  }

  get hasStopped(): boolean {
    return this.stopped.signal.aborted;
  }

  stop(): void {
    this.stopped.abort();
    this.asks.withdraw();
  }

  /** Resolves when the run has ended or needs a person, by a reading that began after this call. */
  async settled(cancelled: AbortSignal): Promise<void> {
    const since = performance.now();
    const signal = AbortSignal.any([cancelled, this.stopped.signal]);
    while (!signal.aborted) {
      const [startedAt = 0] = await once(this.readings, 'read', { signal }).catch(() => []);
      const needsPerson = ['waiting', 'paused'].includes(this.run.state) && !this.asks.awaitsEditor;
      if (startedAt > since && (needsPerson || this.asks.spoken)) return;
    }
  }

  private async keepReading(): Promise<void> {
    const { signal } = this.stopped;
    for (let tookMs = 0; !isFinal(this.run.state);) {
      await pause(Math.min(10_000, Math.max(LEAST_PAUSE_MS, PAUSE_PER_READING * tookMs)), signal);
      if (signal.aborted) return;
      const startedAt = performance.now();
      if (await this.read(false)) this.readings.emit('read', startedAt);
      tookMs = performance.now() - startedAt;
    }
    this.stop();
  }

  /** An outage is said once, and waited out. */
  private async read(isReplay: boolean): Promise<boolean> {
    try {
      const { result: run } = await this.ports.client.call(runCommand, { id: this.run.id });
      await this.showTranscripts(run, isReplay);
      await this.asks.refresh(run);
      // An ask that was decided between the two readings has left the run's state behind.
      const isStale = run.reason === 'approval' && !this.asks.awaitsEditor && this.wasAwaiting;
      this.wasAwaiting = this.asks.awaitsEditor;
      this.run = run;
      await this.showStanding();
      this.trouble = '';
      return !isStale;
    } catch (error) {
      const failure = Failure.from(error);
      if (failure.message !== this.trouble)
        await this.voice.say(`${failure.message} ${failure.retryable ? 'Trying again.' : failure.body.hint}`);
      this.trouble = failure.message;
      if (!failure.retryable) this.stop();
      return false;
    }
  }

  private async showTranscripts({ sessionIds, sessionId: current }: Run, isReplay: boolean): Promise<void> {
    for (const target of sessionIds) {
      // The one that was current at the last reading may have said more before it ended.
      if (this.feeds.has(target) && target !== current && target !== this.run.sessionId) continue;
      const reading = await this.ports.client
        .call(transcriptCommand, { target, tail: ENTRIES })
        .catch(() => undefined);
      // Its node may be away, which the run's state says.
      if (!reading) continue;

      const feed = this.feeds.get(target) ?? new Feed(target);
      this.feeds.set(target, feed);
      for (const update of feed.news(reading.result, isReplay)) await this.voice.update(update);
    }
  }

  private async showStanding(): Promise<void> {
    const { run } = this;
    for (const notice of [...noticesOf(run), ...run.cautions]) {
      if (!this.told.has(notice)) await this.voice.say(notice);
      this.told.add(notice);
    }
    const standing = `${run.state} ${run.reason}`;
    const goesWithoutSaying = (run.state === 'working' && run.reason === null) || this.asks.awaitsEditor;
    if (standing !== this.standing && !goesWithoutSaying) await this.voice.say(describe(run));
    this.standing = standing;
  }
}
