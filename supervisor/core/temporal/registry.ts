import { setImmediate as nextTurn } from 'node:timers/promises';
import * as z from 'zod';
import type { SignalName, SignalPayload, WorkflowHandle } from '../../../protocol/temporal/index.js';
import type { Capability, Restore } from '../capability.js';
import type { CoreServices } from '../group.js';
import type { Post } from '../outbox/outbox.js';
import { newId } from '../store/ids.js';
import type { WorkflowEnd, WorkflowStart } from './client.js';
import {
  openRegistryTable,
  type RegisteredWorkflow,
  type RegistryTable,
  workflowIdOf,
} from './registry-table.js';
import { UnreadSignals } from './unread-signals.js';
import { WorkflowWatcher } from './watcher.js';

export const TEMPORAL_DESTINATIONS = 'temporal/';

/** Keeps a workflow that fails as soon as it starts from doing so in a tight loop. */
const RESTART_DELAY_MS = 10_000;

const UPGRADED = 'Hal was upgraded.';

const Start = z.object({ key: z.string() });
const Termination = z.object({ workflowId: z.string(), reason: z.string() });
const Signal = z.object({
  key: z.string(),
  name: z.string(),
  version: z.number(),
  by: z.string().optional(),
  about: z.string().optional(),
});

type Launch = { key?: string; label?: string | undefined; nodeId?: string; payload?: object };

export interface WorkflowKind {
  type: string;
  /** No record links to such a workflow, so retention may delete its row once it is closed. */
  isTransient?: boolean;
  /** What a stranger needs to understand it in the Temporal UI. `input` is added to its key and generation. */
  describe(workflow: RegisteredWorkflow): Pick<WorkflowStart, 'summary' | 'attributes'> & { input?: object };
  /** A person has ended the workflow in Temporal. Unless this closes it, a new generation goes on. */
  onStopped?(key: string, how: 'cancelled' | 'terminated'): void;
}

/** Sees to it that each open piece of work has a top-level workflow, and that the workflow gets its signals. */
export class WorkflowRegistry implements Capability {
  private readonly table: RegistryTable;
  private readonly watcher: WorkflowWatcher;
  private readonly unread: UnreadSignals;
  private readonly stopping = new AbortController();
  private readonly kinds = new Map<string, WorkflowKind>();
  private readonly postStart: Post<z.infer<typeof Start>>;
  private readonly postTermination: Post<z.infer<typeof Termination>>;
  private readonly postChange: Post<z.infer<typeof Signal>>;
  private readonly postCommand: Post<z.infer<typeof Signal>>;

  constructor(private readonly deps: Omit<CoreServices, 'registry'>) {
    const { store, outbox, alerts, workflows, log } = deps;
    this.table = openRegistryTable(store);
    this.unread = new UnreadSignals(alerts);
    this.watcher = new WorkflowWatcher(this.table, workflows, log, {
      onEnd: (workflow, end) => store.transaction(() => this.onEnd(workflow, end)),
      onFullCheck: () => this.unread.alertOnStuck((key) => this.alertSubjectOf(key)),
    });
    this.postStart = outbox.kind('workflow.start', Start, ({ key }) => this.sendStart(key));
    this.postTermination = outbox.kind('workflow.terminate', Termination, ({ workflowId, reason }) =>
      workflows.terminate(workflowId, reason),
    );
    this.postChange = outbox.kind('workflow.change', Signal, (signal) => this.sendSignal(signal));
    this.postCommand = outbox.kind('workflow.command', Signal, (signal) => this.sendSignal(signal));
  }

  declare(kind: WorkflowKind): void {
    this.kinds.set(kind.type, kind);
  }

  transientTypes(): string[] {
    return [...this.kinds.values()].flatMap(({ type, isTransient }) => (isTransient ? type : []));
  }

  /** Other code could not replay a history, so an upgrade gives each workflow a new generation. */
  start(): void {
    const { store, workflows } = this.deps;
    store.transaction(() => {
      for (const workflow of this.table.all({ closed: false }))
        if (workflow.codeVersion !== workflows.codeVersion) this.replace(workflow, 0, UPGRADED);
    });
    void this.watcher.run(this.stopping.signal);
  }

  stop(): void {
    this.stopping.abort();
  }

  /** Temporal may have none of the backup's workflows, or may have them further on, or ended. All start afresh. */
  restored({ fresh }: Restore): void {
    for (const workflow of this.table.all({ closed: false }))
      this.replace(workflow, fresh, 'Hal was restored.');
  }

  /** `key` names the work among all kinds, and is made up if not given. `label` helps a person to tell it in the Temporal UI. */
  launch(type: string, { key = newId('w', (taken) => this.has(taken)), label, ...facts }: Launch): void {
    const readableLabel = label?.slice(0, 40).replace(/[^\p{L}\p{N}_.-]/gu, '-');
    const name = [...new Set([type, readableLabel, key])].filter(Boolean).join('-');
    this.table.insert({ ...facts, key, type, name, codeVersion: this.deps.workflows.codeVersion });
    this.postStart({ key }, { destination: destinationOf(key) });
  }

  /** The work is over, so its workflow may end. */
  close(key: string): void {
    this.table.update({ key }, { closed: true, closedAt: new Date().toISOString(), payload: null });
    this.unread.forget(key);
  }

  has(key: string): boolean {
    return this.table.has({ key });
  }

  openKeyOf(type: string, nodeId: string | null = null): string | undefined {
    return this.table.find({ closed: false, nodeId, type })?.key;
  }

  /** For the steps of a workflow. Undefined once that generation is to end. */
  current(handle: WorkflowHandle): RegisteredWorkflow | undefined {
    const workflow = this.findOpen(handle);
    if (workflow) this.unread.excuse(handle.key);
    return workflow;
  }

  /** Call when a workflow is shown all that it decides on. Only what happens from now on is signalled to it. */
  markRead(handle: WorkflowHandle, workflowId?: string): { version: number; over: boolean } {
    const workflow = this.current(handle);
    if (!workflow) return { version: 0, over: true };

    const { key, version } = workflow;
    const listener = workflowId === undefined || workflowId === workflowIdOf(workflow) ? null : workflowId;
    if (listener !== workflow.listener) this.table.update({ key }, { listener });
    this.unread.markRead(key, version);
    return { version, over: false };
  }

  linkTo(key: string): { workflowId: string; temporalUrl: string | null } {
    const workflowId = workflowIdOf(this.table.get({ key }));
    return { workflowId, temporalUrl: this.deps.workflows.urlOf(workflowId) };
  }

  /** A signal `by` a person is always sent. Any other gives way to the next, and is dropped if it comes too late to matter. */
  signal(key: string, name: SignalName, note: Omit<SignalPayload, 'version'> = {}): void {
    const version = this.table.get({ key }).version + 1;
    this.table.update({ key }, { version });
    this.unread.track(key);
    const [signal, destination] = [{ ...note, key, name, version }, destinationOf(key)];
    if (note.by === undefined) this.postChange(signal, { destination, coalesce: true });
    else this.postCommand(signal, { destination });
  }

  signalAllOn(nodeId: string): void {
    for (const { key } of this.table.all({ closed: false, nodeId })) this.signal(key, 'nodeChanged');
  }

  private findOpen({ key, generation }: WorkflowHandle): RegisteredWorkflow | undefined {
    return this.table.find({ key, generation, closed: false });
  }

  private async sendStart(key: string): Promise<void> {
    const workflow = this.table.get({ key });
    const { type, generation, closed } = workflow;
    const kind = this.kinds.get(type);
    if (closed || !kind) return;

    const { input, ...description } = kind.describe(workflow);
    const isNew = await this.deps.workflows.start({
      ...description,
      type,
      id: workflowIdOf(workflow),
      input: { key, generation, ...input },
    });
    this.table.update({ key, generation }, { started: true });
    // After a restore, its id may be that of one which has ended.
    if (!isNew) this.watcher.checkSoon(key);
  }

  private async sendSignal({ key, name, ...payload }: z.infer<typeof Signal>): Promise<void> {
    // An activity that has caused this may be about to read it.
    await nextTurn();
    if (payload.by === undefined && this.unread.isRead(key, payload.version)) return;

    const workflow = this.table.get({ key });
    const { workflows } = this.deps;
    if (workflow.codeVersion !== workflows.codeVersion)
      return workflows.terminate(workflowIdOf(workflow), UPGRADED);

    if (!workflow.closed) this.unread.markSent(key, payload.version);
    let isDelivered = false;
    try {
      isDelivered = await workflows.signal(workflow.listener ?? workflowIdOf(workflow), name, payload);
    } finally {
      if (!isDelivered) this.unread.excuse(key);
    }
    if (!isDelivered) this.watcher.checkSoon(key);
  }

  private onEnd(workflow: RegisteredWorkflow, end: WorkflowEnd): void {
    const workflowId = workflowIdOf(workflow);
    if (this.findOpen(workflow) && (end === 'cancelled' || end === 'terminated')) {
      this.deps.audit.record({ name: 'unknown', surface: 'temporal' }, `workflow ${end}`, { workflowId });
      this.kinds.get(workflow.type)?.onStopped?.(workflow.key, end);
    }
    if (!this.findOpen(workflow)) return;

    this.deps.log.warn(`The workflow ${workflowId} is ${end}. Its work goes on with a new one.`);
    this.renew(
      workflow.key,
      workflow.generation + 1,
      end === 'missing' ? undefined : new Date(Date.now() + RESTART_DELAY_MS),
    );
  }

  private replace(workflow: RegisteredWorkflow, leastGeneration: number, why: string): void {
    const destination = destinationOf(workflow.key);
    this.postTermination(
      { workflowId: workflowIdOf(workflow), reason: `${why} A new generation goes on.` },
      { destination },
    );
    this.renew(workflow.key, Math.max(workflow.generation + 1, leastGeneration));
  }

  private renew(key: string, generation: number, notBefore?: Date): void {
    const { codeVersion } = this.deps.workflows;
    this.table.update({ key }, { generation, codeVersion, started: false, listener: null });
    this.postStart({ key }, { destination: destinationOf(key), coalesce: true, notBefore });
  }

  private alertSubjectOf(key: string): { workflowId: string; project: string | undefined } {
    const workflow = this.table.get({ key });
    const description = this.kinds.get(workflow.type)?.describe(workflow);
    return { workflowId: workflowIdOf(workflow), project: description?.attributes.project };
  }
}

function destinationOf(key: string): string {
  return TEMPORAL_DESTINATIONS + key;
}
