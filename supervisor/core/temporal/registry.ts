import * as z from 'zod';
import type { Logger } from '../../../platform/log.js';
import { type News, NEWS_SIGNAL, type WorkflowHandle } from '../../../protocol/workflows/index.js';
import type { Capability, Restore } from '../capability.js';
import type { Audit } from '../commands/audit.js';
import type { Outbox, Post } from '../outbox/outbox.js';
import type { Store } from '../store/store.js';
import type { WorkflowEnd, WorkflowClient, WorkflowStart } from './client.js';
import { RegistryTable, type RegisteredWorkflow, workflowIdOf } from './registry-table.js';
import { WorkflowWatcher } from './watcher.js';

/** Keeps a workflow that fails as soon as it starts from doing so in a tight loop. */
const RESTART_DELAY_MS = 10_000;

export const TEMPORAL_DESTINATIONS = 'temporal/';

const Start = z.object({ key: z.string(), generation: z.number() });
const Signal = z.object({
  workflowId: z.string(),
  signal: z.string(),
  news: z.object({ version: z.number(), why: z.string() }),
});

export interface WorkflowKind {
  type: string;
  describe(key: string, generation: number): Pick<WorkflowStart, 'input' | 'summary' | 'attributes'>;
  /** A person has ended the workflow in Temporal. Unless this closes it, a new generation goes on. */
  onStopped?(key: string, how: 'cancelled' | 'terminated'): void;
}

export interface RegistryDeps {
  store: Store;
  outbox: Outbox;
  workflows: WorkflowClient;
  audit: Audit;
  log: Logger;
}

/** Sees to it that each open piece of work has a top-level workflow, and that the workflow hears its news. */
export class WorkflowRegistry implements Capability {
  private readonly table: RegistryTable;
  private readonly watcher: WorkflowWatcher;
  private readonly stopping = new AbortController();
  private readonly kinds = new Map<string, WorkflowKind>();
  private readonly postStart: Post<z.infer<typeof Start>>;
  private readonly postNews: Post<z.infer<typeof Signal>>;
  private readonly postSignal: Post<z.infer<typeof Signal>>;

  constructor(private readonly deps: RegistryDeps) {
    const { store, outbox, workflows } = deps;
    const send = async ({ workflowId, signal, news }: z.infer<typeof Signal>): Promise<void> => {
      const isHeard = await workflows.signal(workflowId, signal, news);
      if (!isHeard && this.table.open().some((kept) => workflowIdOf(kept) === workflowId))
        this.watcher.checkAllSoon();
    };

    this.table = new RegistryTable(store);
    const onEnd = (kept: RegisteredWorkflow, end: WorkflowEnd): void =>
      store.transaction(() => this.onEnd(kept, end));
    this.watcher = new WorkflowWatcher(this.table, workflows, onEnd, deps.log);
    this.postStart = outbox.kind('workflow.start', Start, (start) => this.sendStart(start));
    this.postNews = outbox.kind('workflow.news', Signal, send);
    this.postSignal = outbox.kind('workflow.signal', Signal, send);
  }

  declare(kind: WorkflowKind): void {
    this.kinds.set(kind.type, kind);
  }

  start(): void {
    void this.watcher.run(this.stopping.signal);
  }

  stop(): void {
    this.stopping.abort();
  }

  /** Temporal may have none of the backup's workflows, or may have them further on, or ended. All start afresh. */
  restored({ fresh }: Restore): void {
    for (const { key, generation } of this.table.open()) {
      const next = Math.max(generation + 1, fresh);
      this.deps.outbox.withdraw(destinationOf(key));
      // One that is still there reads that it is over.
      const news = { version: Number.MAX_SAFE_INTEGER, why: 'the supervisor was restored' };
      this.postSignal(
        { workflowId: workflowIdOf(this.table.get(key)), signal: NEWS_SIGNAL, news },
        { destination: destinationOf(key) },
      );
      this.table.renew(key, next);
      this.postStart({ key, generation: next }, { destination: destinationOf(key) });
    }
  }

  /** `key` names the work among all kinds, and `label` helps a person to tell it in the Temporal UI. */
  launch(type: string, key: string, label?: string): void {
    const readableLabel = label?.slice(0, 40).replace(/[^\p{L}\p{N}_.-]/gu, '-');
    this.table.add({ key, type, name: [...new Set([type, readableLabel, key])].filter(Boolean).join('-') });
    this.postStart({ key, generation: 1 }, { destination: destinationOf(key) });
  }

  /** The work is over, so its workflow may end. */
  close(key: string): void {
    this.table.close(key);
  }

  has(key: string): boolean {
    return this.table.find(key) !== undefined;
  }

  /** The version of the view, and whether this generation of the workflow is to end. */
  standing({ key, generation }: WorkflowHandle): { version: number; over: boolean } {
    const kept = this.table.find(key);
    return { version: kept?.version ?? 0, over: kept?.generation !== generation || kept.closed === 1 };
  }

  linkTo(key: string): { workflowId: string; temporalUrl: string | null } {
    const workflowId = workflowIdOf(this.table.get(key));
    return { workflowId, temporalUrl: this.deps.workflows.urlOf(workflowId) };
  }

  /** Tells the workflow that its view has changed. A signal with a name of its own is never coalesced. */
  notify(key: string, why: string, signal: string = NEWS_SIGNAL): void {
    this.send(key, { version: this.table.nextVersion(key), why }, signal);
  }

  /** For work that numbers its own versions. */
  send(key: string, news: News, signal: string = NEWS_SIGNAL): void {
    const payload = { workflowId: workflowIdOf(this.table.get(key)), signal, news };
    const destination = destinationOf(key);
    if (signal === NEWS_SIGNAL) this.postNews(payload, { destination, coalesce: true });
    else this.postSignal(payload, { destination });
  }

  private async sendStart({ key, generation }: z.infer<typeof Start>): Promise<void> {
    const kept = this.table.get(key);
    const kind = this.kinds.get(kept.type);
    if (kept.closed || !kind) return;

    await this.deps.workflows.start({
      type: kept.type,
      id: workflowIdOf(kept),
      ...kind.describe(key, generation),
    });
    this.table.markStarted(key);
  }

  private onEnd(kept: RegisteredWorkflow, end: WorkflowEnd): void {
    const { key, type, generation } = kept;
    if (this.standing(kept).over) return;
    if (end === 'cancelled' || end === 'terminated') {
      this.deps.audit.record({ name: 'unknown', surface: 'temporal' }, `workflow ${end}`, {
        workflowId: workflowIdOf(kept),
      });
      this.kinds.get(type)?.onStopped?.(key, end);
    }
    if (this.standing(kept).over) return;

    this.deps.log.warn(`The workflow ${workflowIdOf(kept)} is ${end}. Its work goes on with a new one.`);
    this.table.renew(key, generation + 1);
    const notBefore = end === 'missing' ? undefined : new Date(Date.now() + RESTART_DELAY_MS);
    this.postStart({ key, generation: generation + 1 }, { destination: destinationOf(key), notBefore });
  }
}

function destinationOf(key: string): string {
  return TEMPORAL_DESTINATIONS + key;
}
