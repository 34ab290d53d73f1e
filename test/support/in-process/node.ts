import { createHash, randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { HalError } from '../../../protocol/errors.js';
import * as requests from '../../../protocol/requests/index.js';
import type { Report, Turn } from '../../../protocol/turns.js';
import { PROTOCOL_VERSION } from '../../../protocol/wire.js';
import { clock } from './clock.js';

const REQUESTS = Object.values<object>(requests).filter(
  (value) => typeof value === 'object' && 'args' in value,
);
const JOURNALLED = REQUESTS.flatMap((type) => (type['repeatable'] ? [] : type['name']));
const READY = { status: 'ready', checks: [], drift: [], fixes: [], needs: [] };

export const commitOf = (text: string) => createHash('sha1').update(text).digest('hex');

/** The hub's end of a connection. */
class Socket extends EventEmitter {
  readonly OPEN = 1;
  readyState = 1;

  constructor(private readonly deliver: (frame: object) => void) {
    super();
  }

  send(text: string) {
    void clock.nextTurn().then(() => this.readyState === this.OPEN && this.deliver(JSON.parse(text)));
  }

  close(code = 1006) {
    if (this.readyState !== this.OPEN) return;
    this.readyState = 3;
    queueMicrotask(() => this.emit('close', code));
  }

  terminate() {
    this.close();
  }
}

interface Session {
  id: string;
  turn: { id: string; prompts: string[] } | null;
  idleSince: number;
  tree: string | null;
  lastEnd?: { turn: { id: string } };
}

/** A node with no harness and no git. Its turns and jobs go on until the test ends them. */
export class SimulatedNode {
  readonly requests: { name: string; key: string; args }[] = [];
  readonly jobs = new Map<string, { runId?: string; command: string }>();
  /** By a request's name, what answers it in place of the usual. It may throw a HalError. */
  readonly answers: Record<string, (args, key: string) => unknown> = {};
  /** What each check of its environment finds. */
  environment: object = READY;
  /** What it adds to its hello. */
  hello: object = {};
  /** What it adds to its heartbeats. */
  heartbeat: object = {};
  /** An event that this picks gets its number, and never arrives. */
  loses = (_event: { type: string }) => false;
  private readonly projectOf = new Map<string, string>();
  private readonly sessions = new Map<string, Session>();
  private readonly journal = new Map<string, unknown>();
  private socket: Socket | undefined;
  private spool: { seq: number }[] = [];
  private afterAck: (() => void)[] = [];
  private seq = 0;

  constructor(
    readonly name: string,
    readonly projects: string[],
    private readonly dial: (socket: Socket) => void,
  ) {}

  get isConnected() {
    return this.socket?.readyState === 1;
  }

  async connect() {
    const socket = (this.socket = new Socket((frame) => this.receive(frame)));
    const heartbeats = setInterval(() => this.send({ type: 'heartbeat', ...this.heartbeat }), 10_000);
    socket.on('close', () => clearInterval(heartbeats));
    this.dial(socket);
    this.send({
      type: 'hello',
      protocol: PROTOCOL_VERSION,
      nodeId: `id-${this.name}`,
      name: this.name,
      hostname: this.name,
      version: '9.0.0',
      projects: this.projects.map((name) => ({ name, directory: `/srv/${name}` })),
      capabilities: REQUESTS.map((type) => type['name']),
      ...this.hello,
    });
    this.send({ type: 'events', stream: 's', items: this.spool });
    await clock.settle();
    return this;
  }

  /** As an agent that is stopped, so it is offline at once. */
  async disconnect() {
    this.socket?.close(1001);
    await clock.settle();
  }

  got(name: string, runId?: string) {
    return this.requests.filter(
      (request) => request.name === name && request.args.runId === (runId ?? request.args.runId),
    );
  }

  promptsOf(runId: string): string[] {
    return this.got('session.prompt', runId).map(({ args }) => args.text);
  }

  isBusy(runId: string) {
    return Boolean(this.sessions.get(runId)?.turn);
  }

  async tell(runId: string | undefined, type: string, data: object = {}, subject: object = {}) {
    this.emit(runId, type, data, subject);
    await clock.settle();
  }

  /** The turn has changed a file, unless `changes` says otherwise. */
  async endTurn(runId: string, status: Report['status'] = 'done', changes: Partial<Turn> = {}) {
    if (!this.isBusy(runId)) throw new Error(`Run ${runId} has no open turn.`);
    this.closeTurn(runId, { report: { status, summary: 'It works.' }, tree: randomUUID(), ...changes });
    await clock.settle();
  }

  /** Ends the one running job whose id begins so. */
  async endJob(prefix: string, exitCode: number | null = 0, outcome = exitCode === null ? 'lost' : 'exited') {
    const [jobId, ...others] = [...this.jobs.keys()].filter((id) => id.startsWith(prefix));
    if (!jobId || others.length > 0) throw new Error(`The jobs are: ${[...this.jobs.keys()].join(', ')}.`);
    this.closeJob(jobId, { outcome, exitCode, output: `It exits with ${exitCode}.` });
    await clock.settle();
  }

  /** Gives what the model reads. */
  async callTool(runId: string, tool: string, args: object): Promise<string> {
    const callId = randomUUID();
    await this.tell(runId, 'tool.called', { callId, tool, args });
    return this.got('tool.answer').find((request) => request.args.callId === callId)?.args.answer.text;
  }

  async spend(runId: string, costUsd: number) {
    const tokens = { input: 900, output: 100 };
    await this.tell(runId, 'session.usage', { messageId: randomUUID(), model: 'acme/m1', tokens, costUsd });
  }

  private readonly usual: Record<string, (args, key: string) => unknown> = {
    'workspace.describe': () => ({ dirty: false, hasNotes: false }),
    'workspace.roles': () => ({ files: [] }),
    'environment.survey': () => ({ report: this.environment, applied: [] }),
    'environment.install': (args) => this.startJob({ ...args, command: 'install' }, { started: true }),
    'gate.files': () => ({ paths: [] }),
    'gate.command': (args) => this.startJob(args, {}),
    'job.start': (args) => this.startJob(args, {}),
    'job.cancel': ({ jobId }) => this.closeJob(jobId, { outcome: 'cancelled', exitCode: null, output: '' }),
    'run.begin': ({ runId, project, checkout }) => {
      this.projectOf.set(runId, project);
      const worktree = checkout.worktree && `/srv/worktrees/${runId}`;
      return { branch: 'main', baseCommit: commitOf('base'), tree: 'base', dirty: false, worktree };
    },
    'run.pause': ({ runId }) => this.closeTurn(runId, { interruptedBy: 'hal' }),
    'run.end': ({ runId }) => this.closeTurn(runId, { interruptedBy: 'hal' }),
    'run.lend': () => ({ commit: commitOf('files'), ref: 'refs/hal/runs/parent/lent', branch: 'main' }),
    'run.rollBack': () => ({ commit: null }),
    'session.create': ({ runId, number }) => {
      const id = `ses-${runId}-${number}`;
      this.sessions.set(runId, { id, turn: null, idleSince: Date.now(), tree: null });
      this.emit(runId, 'session.created');
      return { sessionId: id };
    },
    'session.prompt': ({ runId }, key) => {
      const session = this.session(runId);
      if (!session.turn) this.emit(runId, 'session.busy');
      session.turn ??= { id: randomUUID(), prompts: [] };
      session.turn.prompts.push(key);
      session.idleSince = Date.now();
      return { delivered: true };
    },
    'session.inspect': ({ runId }) => {
      const { turn, idleSince } = this.session(runId);
      const ms = Date.now() - idleSince;
      return turn ? { idleMs: null, busy: { quietMs: ms, toolRunning: false } } : { idleMs: ms, busy: null };
    },
    'session.interrupt': ({ runId, error = null }) => this.closeTurn(runId, { interruptedBy: 'hal', error }),
    'session.repeatTurnEnd': ({ runId }) => {
      const { lastEnd } = this.session(runId);
      this.emit(runId, 'session.idle', lastEnd, { key: `idle/${lastEnd?.turn.id}/again` });
    },
    'session.stop': ({ runId }) => this.emit(runId, 'session.ended'),
    'session.completeNotes': () => ({ added: false }),
    'workspace.snapshot': () => ({ branch: 'main', baseCommit: null, tree: 'snapshot', dirty: false }),
    'workspace.scan': () => ({ findings: [], unread: 0 }),
    'workspace.missing': () => ({ commits: [] }),
    'result.commit': ({ runId, branch }) => ({
      outcome: 'committed',
      commit: commitOf(this.sessions.get(runId)?.tree ?? runId),
      branch,
      isEmpty: false,
      changedChecks: [],
      leftOut: [],
      cautions: [],
    }),
    'result.commitFixes': () => ({ fixed: null }),
    'result.verify': (args) => this.startJob(args, { obstacle: null }),
    'plan.merge': ({ commit }) => ({
      outcome: 'merged',
      commit: commitOf(commit),
      tipCommit: commitOf('tip'),
      needsVerify: true,
    }),
    'plan.land': () => ({ landed: true }),
    'milestone.publish': () => ({ address: 'https://git.test/app.git', branchRefusal: null }),
    'milestone.recognize': () => ({ isKnown: false }),
  };

  /** Changes some fields of the usual answer to a request. */
  amend(name: string, changes: object) {
    this.answers[name] = (args, key) => Object.assign({}, this.usual[name]?.(args, key), changes);
  }

  private session(runId: string) {
    const session = this.sessions.get(runId);
    if (!session) throw new HalError('no_session', `Run ${runId} has no session.`);
    return session;
  }

  private closeTurn(runId: string, changes: Partial<Turn>) {
    const session = this.sessions.get(runId);
    if (!session?.turn) return;
    session.tree = changes.tree ?? session.tree;
    const usual = { report: { status: 'in_progress', summary: '' }, error: null, interruptedBy: null };
    session.lastEnd = { turn: { ...session.turn, ...usual, ...changes, tree: session.tree } };
    this.emit(runId, 'session.idle', session.lastEnd, { key: `idle/${session.turn.id}` });
    [session.turn, session.idleSince] = [null, Date.now()];
  }

  private startJob({ runId, jobId, command }, answer: object) {
    if (!this.journal.has(`job/${jobId}`)) {
      this.journal.set(`job/${jobId}`, true);
      this.jobs.set(jobId, { runId, command });
      this.emit(runId, 'job.started', { jobId, command });
    }
    return answer;
  }

  private closeJob(jobId: string, end: object) {
    const job = this.jobs.get(jobId);
    this.jobs.delete(jobId);
    if (job) this.emit(job.runId, 'job.finished', { jobId, ...end });
  }

  private emit(runId: string | undefined, type: string, data: object = {}, subject: object = {}) {
    const [project, sessionId] = [this.projectOf.get(runId ?? ''), this.sessions.get(runId ?? '')?.id];
    const at = new Date().toISOString();
    const event = { seq: ++this.seq, at, type, project, runId, sessionId, ...subject, data };
    if (this.loses(event)) return;
    this.spool.push(event);
    this.send({ type: 'events', stream: 's', items: [event] });
  }

  private send(frame: object) {
    clock.note();
    if (this.isConnected) this.socket?.emit('message', Buffer.from(JSON.stringify(frame)));
  }

  private receive(frame) {
    if (frame.type === 'request') this.afterAck.push(this.carryOut(frame));
    if (frame.type === 'ack') this.spool = this.spool.filter(({ seq }) => seq > frame.seq);
    // A result follows the events that its request caused.
    if (this.spool.length === 0) for (const answer of this.afterAck.splice(0)) answer();
  }

  private carryOut({ name, key, args }) {
    try {
      if (!this.journal.has(key)) this.requests.push({ name, key, args });
      const value = this.journal.get(key) ?? (this.answers[name] ?? this.usual[name])?.(args, key) ?? {};
      if (JOURNALLED.includes(name)) this.journal.set(key, value);
      return () => this.send({ type: 'result', key, ok: true, value });
    } catch (error) {
      return () => this.send({ type: 'result', key, ok: false, error: HalError.from(error).toBody() });
    }
  }
}
