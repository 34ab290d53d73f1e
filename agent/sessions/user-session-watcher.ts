import { pause } from '../../platform/waiting.js';
import { sessionBusy, sessionFound, sessionIdle } from '../../protocol/events/index.js';
import { LONG_IDLE_MS } from '../../protocol/records/index.js';
import { oneLine } from '../../protocol/text.js';
import type { Harness, HarnessEvent } from '../harness/index.js';
import type { EventSink } from '../link/index.js';

const POLL_MS = 5000;

/** A session in use changes constantly, so its updates are throttled. */
const MIN_EVENT_INTERVAL_MS = 5 * 60 * 1000;

/** The sessions that people have started in the projects' directories. Hal lists them, and leaves them alone. */
export class UserSessionWatcher {
  private readonly found = new Map<string, { project: string; updatedAt: number; busy: boolean }>();

  constructor(
    private readonly projects: { name: string; directory: string }[],
    private readonly deps: {
      harness: Harness;
      sink: EventSink;
      isHalSession: (sessionId: string) => boolean;
    },
  ) {}

  /** Polls, as a session in another harness process sends no events here. */
  async watch(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      // A harness that is down is reported elsewhere, and the next poll retries.
      await this.poll().catch(() => {});
      await pause(POLL_MS, signal);
    }
  }

  prune(): void {
    for (const [id, { updatedAt, busy }] of this.found)
      if (!busy && Date.now() - updatedAt > LONG_IDLE_MS + MIN_EVENT_INTERVAL_MS) this.found.delete(id);
  }

  private async poll(): Promise<void> {
    const { harness, sink, isHalSession } = this.deps;
    if (this.projects.length === 0) return;

    for (const { id, directory, title, updatedAt } of await harness.listUserSessions(
      Date.now() - LONG_IDLE_MS,
    )) {
      const project = this.projects.find((candidate) => candidate.directory === directory)?.name;
      const known = this.found.get(id);
      if (!project || (known && updatedAt - known.updatedAt < MIN_EVENT_INTERVAL_MS) || isHalSession(id))
        continue;

      this.found.set(id, { project, updatedAt, busy: known?.busy ?? false });
      const data = {
        title: oneLine(title, 200),
        updatedAt: new Date(updatedAt).toISOString(),
        attach: harness.attachCommand({ id, directory }),
      };
      sink.emit(sessionFound, { project, sessionId: id, key: `found/${id}/${updatedAt}` }, data);
    }
  }

  receive(event: HarnessEvent): void {
    if (event.kind !== 'status') return;
    const { sessionId, busy } = event;
    const known = this.found.get(sessionId);
    if (!known || known.busy === busy || this.deps.isHalSession(sessionId)) return;

    known.busy = busy;
    if (busy) this.deps.sink.emit(sessionBusy, { project: known.project, sessionId }, {});
    else this.deps.sink.emit(sessionIdle, { project: known.project, sessionId }, {});
  }
}
