import { randomUUID } from 'node:crypto';
import { FakeNode } from './fake-node.js';
import { until } from './until.js';

/** A simulated node with one project of its name, unless it is given others. It takes runs, and keeps to its allowances as the wire's page says. */
export class SpendingNode {
  runId = '';
  /** In dollars. */
  allowance = 0;
  isInterrupted = false;
  /** By name, the results of more requests, which it then says that it knows. */
  answers: Record<string, object> = {};
  private readonly unsent: object[] = [];
  private seq = 0;
  private askId = '';
  private wire!: FakeNode;

  constructor(
    readonly name: string,
    private readonly projects = [name],
  ) {}

  async connect(address: { url: string; token: string }) {
    this.wire = await FakeNode.connect(address);
    this.wire.socket.on('message', (data: Buffer) => this.answer(JSON.parse(data.toString())));
    await this.wire.hello(this.name, this.name, this.projects, Object.keys(this.answers)).receives('welcome');
    return this;
  }

  /** The keys of the requests that it has got on this connection. */
  get keys() {
    return this.wire.frames.flatMap(({ type, key }) => (type === 'request' ? String(key) : []));
  }

  disconnect() {
    this.wire.socket.terminate();
  }

  async tell(
    type: string,
    data: object = {},
    at = new Date().toISOString(),
    sessionId = `ses-${this.name}-${this.runId}`,
  ) {
    const seq = ++this.seq;
    const about = {
      project: this.name,
      runId: this.runId || undefined,
      sessionId,
    };
    // Those of one moment share a frame.
    if (this.unsent.push({ seq, at, type, ...about, data }) === 1)
      queueMicrotask(() => this.wire.send({ type: 'events', stream: 's', items: this.unsent.splice(0) }));
    await this.wire.receives('ack', (frame) => Number(frame.seq) >= seq);
  }

  use(costUsd: number | null, { at = new Date().toISOString(), ...usage }: Record<string, unknown> = {}) {
    this.allowance -= costUsd ?? 0;
    return this.tell(
      'session.usage',
      { messageId: randomUUID(), model: 'acme/m1', tokens: { input: 900, output: 100 }, costUsd, ...usage },
      String(at),
    );
  }

  async ask() {
    [this.askId, this.allowance] = [randomUUID(), 0];
    await this.tell('allowance.asked', { askId: this.askId });
  }

  granted() {
    return until(`an allowance for ${this.name}`, () => this.askId === '' || this.isInterrupted);
  }

  private answer({ type, key, name, args }) {
    if (type !== 'request') return;
    if (name === 'run.begin') [this.runId, this.isInterrupted] = [args.runId, false];
    if (name === 'run.pause' || name === 'run.end') this.isInterrupted = true;
    if (name === 'allowance.grant' && args.askId === this.askId)
      [this.askId, this.allowance] = ['', args.usd];
    if (name === 'allowance.recall') {
      this.allowance = 0;
      void this.tell('allowance.returned');
    }

    const values = {
      'workspace.describe': { dirty: false, hasNotes: false },
      'environment.survey': {
        report: { status: 'ready', checks: [], drift: [], fixes: [], needs: [] },
        applied: [],
      },
      'run.begin': { branch: 'main', baseCommit: null, tree: 'abc', dirty: false },
      'session.create': { sessionId: `ses-${this.name}-${this.runId}` },
      'session.prompt': { delivered: true },
      'session.inspect': { idleMs: null, busy: { quietMs: 0, toolRunning: false } },
    };
    this.wire.send({ type: 'result', key, ok: true, value: this.answers[name] ?? values[name] ?? {} });
  }
}
