import * as z from 'zod';
import { API_PREFIX } from '../protocol/commands/definition.js';
import { depsCommand } from '../protocol/commands/dependencies.js';
import { HalError, Refusal } from '../protocol/errors.js';
import { Approval, Event, pageOf, Run } from '../protocol/records/index.js';
import type { ProjectState } from '../protocol/temporal/index.js';

const ANSWER_MS = 30_000;

/** The REST calls of the tour. Any script of a user's could make the same. */
export class Api {
  constructor(
    private readonly url: string,
    private readonly token: string,
  ) {}

  async start(project: string): Promise<void> {
    await this.call(Run, '/runs', { project });
  }

  async latestRunOf(project: string): Promise<Run | undefined> {
    return (await this.call(pageOf(Run), `/runs?project=${project}&limit=1`)).items[0];
  }

  async stateOf(project: string): Promise<ProjectState | undefined> {
    const { items } = await this.call(depsCommand.result, '/dependencies');
    return items.find((item) => item.project === project)?.state;
  }

  /** By project, as the events of an environment belong to no run. */
  async eventsAfter(project: string, eventId: number): Promise<Event[]> {
    return (await this.call(pageOf(Event), `/events?project=${project}&after=${eventId}&limit=1000`)).items;
  }

  async approve(id: string): Promise<void> {
    await this.call(Approval, `/approvals/${id}/approve`, {});
  }

  private async call<Result>(schema: z.ZodType<Result>, path: string, body?: object): Promise<Result> {
    const response = await fetch(this.url + API_PREFIX + path, {
      headers: { authorization: `Bearer ${this.token}`, 'content-type': 'application/json' },
      signal: AbortSignal.timeout(ANSWER_MS),
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    }).catch(() => {
      throw new HalError('unreachable', "The demo's supervisor does not answer.", 'Run the demo again.');
    });

    const answer: unknown = await response.json();
    if (!response.ok) throw HalError.fromBody(Refusal.parse(answer).error);
    return schema.parse(answer);
  }
}
