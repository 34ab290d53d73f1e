import { HalError } from '../../../protocol/errors.js';
import { clock } from './clock.js';
import { Execution } from './execution.js';

/** Stands in for the supervisor's Temporal client and for the server behind it. It outlives a supervisor. */
export class InProcessTemporal {
  isReachable = true;
  namespaceId = 'first';
  codeVersion = 'first';
  activities = {};
  readonly executions = new Map<string, Execution>();
  /** What no workflow or activity should have thrown. */
  readonly bugs: unknown[] = [];
  /** The client's calls, by name. */
  readonly calls: string[] = [];

  constructor(readonly workflows: object) {}

  get isWorking() {
    return this.isReachable && Object.keys(this.activities).length > 0;
  }

  serve(activities: object) {
    this.activities = activities;
    for (const execution of this.executions.values()) execution.recheck();
  }

  async setReachable(isReachable: boolean) {
    this.isReachable = isReachable;
    this.serve(this.activities);
    await clock.settle();
  }

  loseData() {
    for (const execution of this.executions.values()) execution.stop('terminated');
    this.executions.clear();
    this.namespaceId += '-new';
  }

  delete(id: string) {
    this.executions.get(id)?.stop('terminated');
    this.executions.delete(id);
  }

  ofType(type: string) {
    return [...this.executions.values()].filter((execution) => execution.type === type);
  }

  execute(id: string, type: string, args: unknown[], summary: string) {
    if (this.executions.get(id)?.status === 'running') this.bugs.push(`${id} is running already.`);
    const execution = new Execution(this, id, type, args, summary);
    this.executions.set(id, execution);
    return execution;
  }

  urlOf(workflowId: string) {
    return `http://temporal.test/${workflowId}`;
  }

  schedule() {}

  async start({ id, type, input, summary }) {
    await this.call('start');
    const isNew = !this.executions.has(id);
    if (isNew) this.execute(id, type, [input], summary);
    return isNew;
  }

  async signal(id: string, name: string, payload: unknown) {
    await this.call('signal');
    const execution = this.executions.get(id);
    if (execution?.status === 'running') execution.signal(name, payload);
    return execution?.status === 'running';
  }

  async terminate(id: string) {
    await this.call('terminate');
    this.executions.get(id)?.stop('terminated');
  }

  async endOf(id: string) {
    await this.call('describe');
    const { status = 'missing' } = this.executions.get(id) ?? {};
    return status === 'running' ? undefined : status;
  }

  runningIds() {
    return this.idsWhere(({ status }) => status === 'running');
  }

  idsStoppedSince() {
    return this.idsWhere(({ status }) => status !== 'running' && status !== 'completed');
  }

  private async idsWhere(matches: (execution: Execution) => boolean) {
    await this.call('list');
    return new Set([...this.executions.values()].filter(matches).map(({ id }) => id));
  }

  private async call(name: string) {
    this.calls.push(name);
    await clock.nextTurn();
    if (!this.isReachable) throw new HalError('temporal_unavailable', 'Temporal is down.');
  }
}
