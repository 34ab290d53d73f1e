import { pause } from '../../platform/waiting.js';
import { sessionBusy, sessionFound, sessionIdle } from '../../protocol/events/index.js';
import { LONG_IDLE_MS } from '../../protocol/records.js';
import { oneLine } from '../../protocol/text.js';
import type { Harness, HarnessEvent } from '../harness/index.js';
import type { EventSink } from '../link/index.js';

const LOOK_MS = 5000;

/** A session that is in use changes all the time, which is worth only the occasional event. */
const RETELL_MS = 5 * 60 * 1000;

/** The sessions that people have started in the projects' directories. Hal lists them, and leaves them alone. */
export class PeoplesSessions {
  private readonly found = new Map<string, { project: string; updatedAt: number; busy: boolean }>();

  constructor(
    private readonly projects: { name: string; directory: string }[],
    private readonly ports: { harness: Harness; sink: EventSink; isHals: (sessionId: string) => boolean },
  ) {}

  /** A session of another process of the harness sends no events here, so only looking finds it. */
  async watch(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      // A harness that is down is reported elsewhere, and the next look makes up for this one.
      await this.look().catch(() => {});
      await pause(LOOK_MS, signal);
    }
  }

  private async look(): Promise<void> {
    const { harness, sink, isHals } = this.ports;
    if (this.projects.length === 0) return;

    for (const { id, directory, title, updatedAt } of await harness.sessionsOfPeople(
      Date.now() - LONG_IDLE_MS,
    )) {
      const project = this.projects.find((candidate) => candidate.directory === directory)?.name;
      const known = this.found.get(id);
      if (!project || (known && updatedAt - known.updatedAt < RETELL_MS) || isHals(id)) continue;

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
    if (!known || known.busy === busy || this.ports.isHals(sessionId)) return;

    known.busy = busy;
    if (busy) this.ports.sink.emit(sessionBusy, { project: known.project, sessionId }, {});
    else this.ports.sink.emit(sessionIdle, { project: known.project, sessionId }, {});
  }
}
