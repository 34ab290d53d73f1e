import * as z from 'zod';
import { HalError } from '../../protocol/errors.js';
import { toolCalled, toolDenied } from '../../protocol/events/index.js';
import { answerTool, requestKey, ToolAnswer } from '../../protocol/requests/index.js';
import { argumentsOf, type Tool } from '../../protocol/tools.js';
import {
  type Capability,
  type EventLog,
  type HookHandler,
  on,
  onEvent,
  type Outbox,
  type Projection,
  type Store,
} from '../core/index.js';
import type { Hub, NodeTable, Sessions } from '../nodes/index.js';
import { runEnded } from './hooks.js';
import type { RunRow } from './row.js';
import type { Runs } from './runs.js';

const MIGRATIONS = [
  `CREATE TABLE tool_answers (
     run_id TEXT NOT NULL REFERENCES runs (id), call_id TEXT NOT NULL, answer TEXT NOT NULL, PRIMARY KEY (run_id, call_id));`,
];

const Call = toolCalled.data.and(z.object({ nodeId: z.string(), runId: z.string(), sessionId: z.string() }));
type Call = z.infer<typeof Call>;

/** Runs in one transaction with the record of its answer, on the caller as it then stands. */
type Act = (caller: RunRow) => Omit<ToolAnswer, 'ok'>;

export interface ToolService<Args = unknown> {
  name: string;
  /** Other runs are not offered the tool. */
  isFor: (run: RunRow) => boolean;
  /** A `HalError`, from here or from the act, is what the model reads. */
  prepare: (args: Args, caller: RunRow) => Act | Promise<Act>;
}

export function serveTool<Args>(
  tool: Tool<Args>,
  { isFor, prepare }: Omit<ToolService<Args>, 'name'>,
): ToolService {
  return { name: tool.name, isFor, prepare: (args, caller) => prepare(argumentsOf(tool, args), caller) };
}

export interface ToolDeps {
  store: Store;
  events: EventLog;
  outbox: Outbox;
  hub: Hub;
  nodes: NodeTable;
  runs: Runs;
  sessions: Sessions;
}

/** The tools that only the supervisor can answer. A call takes effect once, however often it is told or retried. */
export class SessionTools implements Capability {
  readonly projections: Projection[];
  readonly hookHandlers: HookHandler[];
  constructor(
    private readonly deps: ToolDeps,
    private readonly services: ToolService[],
  ) {
    const { store, outbox } = deps;
    store.migrate('tools', MIGRATIONS);

    const post = outbox.kind('tool.call', Call, (call) => this.answer(call));
    this.projections = [
      onEvent(toolCalled, ({ node, runId, sessionId }, call) => {
        if (node && runId && sessionId)
          post(
            { ...call, nodeId: node.id, runId, sessionId },
            { destination: `node/${node.id}/tools/${runId}` },
          );
      }),
    ];
    this.hookHandlers = [
      on(runEnded, ({ id }) => store.statement('DELETE FROM tool_answers WHERE run_id = ?').run(id)),
    ];
  }

  withheldFrom(runId: string): string[] {
    const run = this.deps.runs.table.get(runId);
    return this.services.flatMap(({ name, isFor }) => (isFor(run) ? [] : name));
  }

  private async answer(call: Call): Promise<void> {
    const { nodeId, runId, callId } = call;
    if (this.deps.nodes.isRemoved(nodeId)) return;
    const answer =
      this.storedFor(call) ?? (await this.carryOut(call).catch((error: unknown) => this.refuse(call, error)));
    await this.deps.hub.request(nodeId, answerTool, requestKey(runId, `tool/${callId}`), { callId, answer });
  }

  private async carryOut(call: Call): Promise<ToolAnswer> {
    const { store } = this.deps;
    const caller = this.callerOf(call);
    const service = this.services.find(({ name }) => name === call.tool);
    if (!service?.isFor(caller))
      throw new HalError('forbidden', `This run has no use of ${call.tool}.`, 'Go on without it.');

    const act = await service.prepare(call.args, caller);
    return store.transaction(() => {
      const answer = { ok: true, ...act(this.callerOf(call)) };
      store
        .statement('INSERT INTO tool_answers VALUES (?, ?, ?)')
        .run(call.runId, call.callId, JSON.stringify(answer));
      return answer;
    });
  }

  /** No argument names a run: a call acts for the run that the supervisor knows its session to belong to. */
  private callerOf({ nodeId, runId, sessionId }: Call): RunRow {
    const run = this.deps.runs.table.find(runId);
    const session = this.deps.sessions.get(sessionId);
    if (run?.ended_at === null && run.node_id === nodeId && session?.runId === runId) return run;
    throw new HalError('run_finished', 'This session works for no live run.', 'End your turn.');
  }

  private refuse({ runId, callId, tool }: Call, thrown: unknown): ToolAnswer {
    const { events, runs } = this.deps;
    const error = HalError.from(thrown);
    if (error.code === 'node_offline' || error.code === 'storage_failed') throw error;

    if (error.code === 'forbidden') {
      const run = runs.table.get(runId);
      const subject = { ...runs.lifecycle.subjectOf(run), key: `${runId}/denied/${callId}` };
      events.record(toolDenied, subject, {
        subject: `${tool}: ${error.message}`,
        role: run.role ?? undefined,
      });
    }
    return { ok: false, text: error.explanation };
  }

  private storedFor({ runId, callId }: Call): ToolAnswer | undefined {
    const row = this.deps.store
      .statement<{ answer: string }>('SELECT answer FROM tool_answers WHERE run_id = ? AND call_id = ?')
      .get(runId, callId);
    return row && ToolAnswer.parse(JSON.parse(row.answer));
  }
}
