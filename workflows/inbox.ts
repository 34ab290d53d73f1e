import type { RunHandle, RunView } from '../protocol/workflows/index.js';
import { reads } from './activities.js';
import { Mailbox, type Timer } from './mailbox.js';

/** The mailbox of a run's workflows, which also know how to wait out its holds. */
export class Inbox extends Mailbox<RunView> {
  constructor(handle: RunHandle) {
    super({
      name: 'the run',
      read: (summary) => reads.readView.executeWithOptions({ summary }, [handle]),
    });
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
}
