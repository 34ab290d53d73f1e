import * as z from 'zod';
import { EnvCheck } from '../../protocol/environment/report.js';
import {
  Alert,
  Approval,
  Event,
  Node,
  pageOf,
  Run,
  type RunState,
  Session,
} from '../../protocol/records/index.js';
import { until } from './until.js';

const Status = z.object({ runs: z.array(Run), sessions: z.array(Session), alerts: z.array(Alert) });

/** The REST API, as a user's script would call it. */
export class Api {
  constructor(
    readonly url: string,
    readonly token: string,
    private readonly logs: () => string = () => '',
  ) {}

  async call(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const response = await fetch(`${this.url}/api/v1${path}`, {
      method,
      headers: {
        authorization: `Bearer ${this.token}`,
        'content-type': 'application/json',
        connection: 'close',
        ...headers,
      },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
    return { status: response.status, body: JSON.parse(await response.text()) };
  }

  async read<Value>(schema: z.ZodType<Value>, method: string, path: string, body?: unknown) {
    const answer = await this.call(method, path, body);
    if (answer.status >= 400) throw new Error(`${method} ${path}: ${JSON.stringify(answer.body)}`);
    return schema.parse(answer.body);
  }

  start(project: string, settings: object = {}) {
    return this.read(Run, 'POST', '/runs', { project, goal: 'Do the work.', ...settings });
  }

  steer(command: string, target: string, body: object = {}) {
    return this.read(Run, 'POST', `/sessions/${encodeURIComponent(target)}/${command}`, body);
  }

  run(id: string) {
    return this.read(Run, 'GET', `/runs/${id}`);
  }

  status(target = '') {
    return this.read(Status, 'GET', `/status?target=${encodeURIComponent(target)}`);
  }

  async nodes() {
    return (await this.read(pageOf(Node), 'GET', '/nodes')).items;
  }

  async approvals(state = 'pending') {
    return (await this.read(pageOf(Approval), 'GET', `/approvals?state=${state}`)).items;
  }

  /** Waits for a pending approval of this subject. */
  asked(subject: string) {
    return this.until(`an approval of ${subject}`, async () =>
      (await this.approvals()).find((approval) => approval.subject === subject),
    );
  }

  /** Waits until a project's latest check is as wanted. */
  environment(project: string, matches: (check: EnvCheck) => boolean) {
    return this.until(`the environment of ${project}`, async () =>
      (await this.read(pageOf(EnvCheck), 'GET', `/env/status?project=${project}`)).items.find(matches),
    );
  }

  async events(filter: Record<string, string> = {}) {
    return (
      await this.read(
        pageOf(Event),
        'GET',
        `/events?${new URLSearchParams({ limit: '1000', ...filter }).toString()}`,
      )
    ).items;
  }

  async eventTypes(run: string, pattern = /./) {
    return (await this.events({ run })).map(({ type }) => type).filter((type) => pattern.test(type));
  }

  /** Waits for a state. A run that ends in another one fails the test at once. */
  async reaches(id: string, state: RunState, reason?: string) {
    const matches = (run: Run) => run.state === state && (reason === undefined || run.reason === reason);
    const run = await this.until(`run ${id} to be ${state} ${reason ?? ''}`, async () => {
      const now = await this.run(id);
      return (matches(now) || now.endedAt !== null) && now;
    });
    if (!matches(run))
      throw new Error(`Run ${id} is ${run.state}, not ${state}: ${run.detail}\n${await this.account()}`);
    return run;
  }

  async logged(run: string, type: string, count = 1) {
    return this.until(`${count} × ${type}`, async () => (await this.events({ run, type }))[count - 1]);
  }

  until<Value>(what: string, probe: () => Value | Promise<Value>) {
    return until(what, probe, () => this.account());
  }

  private async account() {
    const events = await this.events({ tail: '40' }).catch(() => []);
    const lines = events.map(
      ({ at, project, type, data }) => `${at} ${project} ${type} ${JSON.stringify(data).slice(0, 250)}`,
    );
    return `${lines.join('\n')}\n${this.logs().slice(-4000)}`;
  }
}
