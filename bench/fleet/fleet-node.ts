import * as z from 'zod';
import { backoffMs, pause } from '../../platform/waiting.js';
import { sessionBusy, sessionCreated, sessionEnded } from '../../protocol/events/index.js';
import {
  beginRun,
  checkEnvironment,
  createSession,
  describeWorkspace,
  inspectSession,
  promptSession,
} from '../../protocol/requests/index.js';
import type { RequestFrame, WireEvent } from '../../protocol/wire.js';
import { ascendingIds, EVENTS_PER_TURN, factAt, SESSIONS_PER_NODE } from '../hub/traffic.js';
import { type HubAddress, SimulatedNode, type UnsentEvent } from '../support/simulated-node.js';

/** As the agent's. */
const REDIAL = { firstMs: 200, ceilingMs: 2000 };

const RunArgs = z.object({ runId: z.string() });

interface Session {
  sessionId: string;
  runId?: string;
  step: number;
}

/** A node with five sessions, which takes runs, keeps what is unacknowledged, and dials again as an agent does. */
export class FleetNode {
  readonly wire: SimulatedNode;
  isOnline = false;
  private readonly nextId = ascendingIds();
  private readonly sessions: Session[] = Array.from({ length: SESSIONS_PER_NODE }, () => ({
    sessionId: this.nextId('ses'),
    step: 0,
  }));
  private readonly unacknowledged: { event: WireEvent; sentAt: number }[] = [];
  private turn = 0;

  constructor(name: string, onAcknowledged: (latencyMs: number) => void) {
    this.wire = new SimulatedNode(name);
    this.wire.changes.on('request', (request) => this.wire.answer(request, this.resultOf(request)));
    this.wire.changes.on('ack', (seq) => {
      while ((this.unacknowledged[0]?.event.seq ?? Infinity) <= seq)
        onAcknowledged(performance.now() - (this.unacknowledged.shift()?.sentAt ?? NaN));
    });
  }

  get backlog(): number {
    return this.unacknowledged.length;
  }

  async stayConnected(address: HubAddress, signal: AbortSignal): Promise<void> {
    for (let failures = 0; !signal.aborted; failures++) {
      try {
        await this.wire.connect(address);
        [this.isOnline, failures] = [true, 0];
        if (this.backlog > 0) this.wire.sendEvents(this.unacknowledged.map(({ event }) => event));
        await this.wire.lost();
      } catch {
        this.isOnline = false;
        await pause(backoffMs(failures, REDIAL));
      }
    }
  }

  /** The next event of the next session. That of a run stays in one long turn, so that its workflow only watches. */
  work(): void {
    const session = this.sessions[this.turn++ % SESSIONS_PER_NODE];
    if (!session) return;
    const { sessionId, runId, step } = session;
    session.step++;
    this.tell({ sessionId, runId, ...factAt(runId ? 1 + (step % 2) : step % EVENTS_PER_TURN, this.nextId) });
  }

  /** For the session of its run. */
  callTools(count: number): void {
    const { sessionId, runId } = this.sessions[0] ?? {};
    for (let call = 0; call < count; call++) this.tell({ sessionId, runId, ...factAt(1, this.nextId) });
  }

  tell(unsent: UnsentEvent): void {
    const event = this.wire.number({ project: this.wire.project, ...unsent });
    this.unacknowledged.push({ event, sentAt: performance.now() });
    if (this.isOnline) this.wire.sendEvents([event]);
  }

  /** Resolves with the time at which the next request of this name reaches the socket. */
  async receives(name: string): Promise<number> {
    return new Promise((resolve) => {
      const look = (request: RequestFrame): void => {
        if (request.name !== name) return;
        this.wire.changes.off('request', look);
        resolve(performance.now());
      };
      this.wire.changes.prependListener('request', look);
    });
  }

  private resultOf({ name, args }: RequestFrame): unknown {
    if (name === createSession.name) return { sessionId: this.openSession(RunArgs.parse(args).runId) };
    const results: Record<string, unknown> = {
      [describeWorkspace.name]: { dirty: false, hasNotes: false },
      [checkEnvironment.name]: {
        report: { status: 'ready', checks: [], drift: [], fixes: [], needs: [] },
        applied: [],
      },
      [beginRun.name]: { branch: 'main', baseCommit: null, tree: 'abc', dirty: false },
      [promptSession.name]: { delivered: true },
      [inspectSession.name]: { idleMs: null, busy: { quietMs: 0, toolRunning: false } },
    };
    return results[name] ?? {};
  }

  /** In place of its first session, so that the fleet keeps its size. */
  private openSession(runId: string): string {
    const session = { sessionId: this.nextId('ses'), runId };
    const [replaced] = this.sessions.splice(0, 1, { ...session, step: 0 });
    this.tell({ sessionId: replaced?.sessionId, runId: replaced?.runId, type: sessionEnded.type, data: {} });
    for (const { type } of [sessionCreated, sessionBusy]) this.tell({ ...session, type, data: {} });
    return session.sessionId;
  }
}
