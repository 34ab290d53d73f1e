import { condition, defineSignal, setHandler } from '@temporalio/workflow';
import { type News, NEWS_SIGNAL } from '../protocol/workflows/index.js';
import { type Refusal, refusalOf } from './activities.js';
import { showDetails } from './visibility.js';

const AFTER_REFUSAL: Timer = { milliseconds: 60_000, summary: 'Try again' };

export const newsSignal = defineSignal<[Partial<News> | undefined]>(NEWS_SIGNAL);

export interface Timer {
  milliseconds: number;
  summary: string;
}

export interface Subject<View> {
  /** What the view is of, as in "the run". */
  name: string;
  read(summary: string): Promise<View>;
  /** Further signals. Like news, they say only that the view has changed. */
  signals?: readonly string[];
}

/** A workflow's line to what it works on. The signal handler only notes a version, so no two steps can interleave. */
export class Mailbox<View extends { version: number }> {
  private announced = 0;
  private seen = 0;
  private why = '';

  constructor(private readonly subject: Subject<View>) {
    for (const name of [NEWS_SIGNAL, ...(subject.signals ?? [])]) {
      // Anyone can send a signal from the Temporal UI, with anything in it.
      setHandler(defineSignal<[Partial<News> | undefined]>(name), (news) => {
        this.announced = Math.max(this.announced, Number(news?.version) || Number.MAX_SAFE_INTEGER);
        this.why = typeof news?.why === 'string' ? news.why.slice(0, 100) : '';
      });
    }
  }

  get hasNews(): boolean {
    return this.announced > this.seen;
  }

  async read(): Promise<View> {
    const summary = `Read ${this.subject.name}${this.hasNews && this.why ? `: ${this.why}` : ''}`;
    this.announced = 0;
    const view = await this.subject.read(summary);
    this.seen = view.version;
    return view;
  }

  /** Takes the news without reading the view, to pass it on to a child. */
  take(): News {
    const news = { version: this.announced, why: this.why };
    this.announced = 0;
    return news;
  }

  /** Resolves with whether there is news: false means that the time has passed. */
  async wait(timer?: Timer): Promise<boolean> {
    if (timer)
      return condition(() => this.hasNews, Math.ceil(timer.milliseconds), { summary: timer.summary });
    await condition(() => this.hasNews);
    return true;
  }

  /** For a workflow whose view still asks for a step that was refused. */
  async waitOut({ is, explanation }: Refusal): Promise<void> {
    if (is('superseded')) return;
    showDetails(explanation);
    await this.wait(is('node_offline') ? undefined : AFTER_REFUSAL);
  }

  /**
   * Repeats a step until its node is there to take it. A step whose answer was lost may have taken effect,
   * so it is never dropped: the repeat carries the same key and gets the stored result.
   */
  async whenReachable<Result>(step: () => Promise<Result>): Promise<Result> {
    const decidedOn = this.seen;
    for (;;) {
      try {
        const result = await step();
        // Nobody has decided on the views that were read meanwhile, so they still count as news.
        if (this.seen !== decidedOn)
          [this.announced, this.seen] = [Math.max(this.announced, this.seen), decidedOn];
        return result;
      } catch (error) {
        if (!refusalOf(error).is('node_offline')) throw error;
      }
      await this.wait();
      await this.read();
    }
  }
}
