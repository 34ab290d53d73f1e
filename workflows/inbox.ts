import { condition, defineSignal, setHandler } from '@temporalio/workflow';
import { type News, NEWS_SIGNAL, type RunHandle, type RunView } from '../protocol/workflows.js';
import { activities, refusalOf } from './activities.js';

export const newsSignal = defineSignal<[Partial<News> | undefined]>(NEWS_SIGNAL);

export interface Timer {
  milliseconds: number;
  summary: string;
}

/** A workflow's line to its run. The signal handler only notes a version, so no two steps can interleave. */
export class Inbox {
  private announced = 0;
  private seen = 0;
  private why = '';

  constructor(private readonly handle: RunHandle) {
    // Anyone can send a signal from the Temporal UI, with anything in it.
    setHandler(newsSignal, (news) => {
      this.announced = Math.max(this.announced, Number(news?.version) || Number.MAX_SAFE_INTEGER);
      this.why = typeof news?.why === 'string' ? news.why.slice(0, 100) : '';
    });
  }

  get hasNews(): boolean {
    return this.announced > this.seen;
  }

  async read(): Promise<RunView> {
    const summary = this.hasNews && this.why ? `Read the run: ${this.why}` : 'Read the run';
    this.announced = 0;
    const view = await activities.readView.executeWithOptions({ summary }, [this.handle]);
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

  /** Gives the view once nothing holds the run, or the run is over. */
  async waitUntilFree(): Promise<RunView> {
    for (;;) {
      const view = await this.read();
      if (view.over || view.holds.length === 0) return view;
      await this.wait();
    }
  }

  /** Gives the view once it `matches`, the run is over, or the time is up. The clock stops while the run is held. */
  async waitUntil(matches: (view: RunView) => boolean, timer: Timer): Promise<RunView> {
    for (let remaining = timer.milliseconds; ;) {
      const view = await this.waitUntilFree();
      if (view.over || matches(view) || remaining <= 0) return view;

      const since = Date.now();
      const hasNews = await this.wait({ ...timer, milliseconds: remaining });
      remaining = hasNews ? remaining - (Date.now() - since) : 0;
    }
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
