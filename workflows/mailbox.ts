import type { Activities } from '../activities/index.js';
import { condition, setDefaultSignalHandler } from '@temporalio/workflow';
import type { Answer, Interrupted, Pending, SignalPayload } from '../protocol/temporal/index.js';
import { historyIsLong } from './history.js';
import { type Refusal, localStep, refusalOf, step } from './steps.js';
import { showDetails } from './visibility.js';

const AFTER_REFUSAL: Timer = { milliseconds: 60_000, summary: 'Try again' };

export interface Timer {
  milliseconds: number;
  summary: string;
}

/** A workflow's signals. The handler only notes a version, so no two steps can interleave. */
export class Mailbox {
  private announced = 0;
  private seen = 0;
  private received = 0;
  /** What the signals since the last read have said of themselves. */
  private command = '';
  private about = '';

  constructor() {
    setDefaultSignalHandler((name, payload) => {
      // Anyone can send a signal from the Temporal UI, with anything in it.
      const { version, by, about }: Partial<Record<keyof SignalPayload, unknown>> = { ...Object(payload) };
      this.announced = Math.max(this.announced, Number(version) || Number.MAX_SAFE_INTEGER);
      this.received++;
      // The step that delivers a message names its sender.
      if (typeof by === 'string' && name !== 'inject') this.command = `"${name}" by ${by}`;
      if (typeof about === 'string') this.about = about;
    });
  }

  /** Takes a step that is shown all there is to know, so that earlier signals no longer count. */
  async read<View extends { version: number }>(take: () => Promise<View>): Promise<View> {
    [this.announced, this.command, this.about] = [0, '', ''];
    const view = await take();
    this.seen = view.version;
    return view;
  }

  /** Reads SQLite. It is a titled step if a signal has said who has decided, or what has happened. */
  async readView<View extends { version: number }>(
    usualTitle: string,
    take: (steps: Activities) => Promise<View>,
  ): Promise<View> {
    const title = this.titleOfRead(usualTitle);
    return this.read(() => take(title === usualTitle ? localStep(title) : step(title)));
  }

  private titleOfRead(usual: string): string {
    return this.command ? `Confirm ${this.command}` : usual + (this.about && `: ${this.about}`);
  }

  /** Resolves with whether a signal has come: false means that the time has passed. */
  async wait(timer?: Timer): Promise<boolean> {
    const hasSignal = (): boolean => this.announced > this.seen;
    if (timer) return condition(hasSignal, Math.ceil(timer.milliseconds), { summary: timer.summary });
    await condition(hasSignal);
    return true;
  }

  /** For a workflow whose view still asks for a step that was refused. */
  async waitOut({ is, explanation }: Refusal): Promise<void> {
    if (is('superseded')) return;
    showDetails(explanation);
    await this.wait(is('node_offline') ? undefined : AFTER_REFUSAL);
  }

  /**
   * Takes a step on a node, and repeats it until the node is there to take it. A step whose answer was lost may have taken effect,
   * so it is never dropped: the repeat carries the same key and gets the stored result.
   */
  async step<Result>(
    title: string,
    take: (steps: Activities) => Promise<Result>,
    via = step,
  ): Promise<Result> {
    for (;;) {
      const before = this.received;
      try {
        return await take(via(title));
      } catch (error) {
        if (!refusalOf(error).is('node_offline')) throw error;
      }
      await condition(() => this.received > before);
    }
  }

  /** Takes a step, and again after each signal for as long as it is pending, as on a job or a person. */
  async untilSettled<Result extends { status: string }>(
    title: string,
    take: (steps: Activities) => Promise<Answer<Result>>,
    via = step,
  ): Promise<Result | Interrupted> {
    for (let next = title; ; next = this.titleOfRead(title)) {
      const answer = await this.step(next, (steps) => this.read(() => take(steps)), via);
      if (!isPending(answer)) return answer;
      // All that it waits for is in SQLite, so a new execution can take over.
      if (historyIsLong()) return { status: 'interrupted' };

      if (answer.waitingFor) title = `Read the result of ${answer.waitingFor}`;
      showDetails(`Waiting for ${answer.waitingFor ?? 'the run to be released'}.`);
      await this.wait();
    }
  }
}

function isPending(answer: { status: string }): answer is Pending {
  return answer.status === 'pending';
}
