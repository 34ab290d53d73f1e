import * as z from 'zod';
import { codeOf, HalError, isStorageFailure } from '../../protocol/errors.js';
import { toolCalled, toolDenied } from '../../protocol/events/index.js';
import { answerTool, ToolAnswer } from '../../protocol/requests/index.js';
import type { WorkflowHandle } from '../../protocol/temporal/index.js';
import { argumentsOf, type Tool } from '../../protocol/tools.js';
import { type Capability, column, on, onEvent, type Table } from '../core/index.js';
import type { NodeServices } from '../nodes/index.js';
import { runEnded } from './hooks.js';
import type { StoredRun } from './run.js';
import type { Runs } from './runs.js';

const WORKFLOW = 'toolCall';

const MIGRATIONS = [
  `CREATE TABLE tool_answers (
     run_id TEXT NOT NULL REFERENCES runs (id), call_id TEXT NOT NULL, answer TEXT NOT NULL, PRIMARY KEY (run_id, call_id));`,
  `INSERT INTO workflows (key, type, name, node_id, payload)
     SELECT 'call-' || id, '${WORKFLOW}', '${WORKFLOW}-' || id, payload ->> 'nodeId', payload FROM outbox WHERE kind = 'tool.call';
   DELETE FROM outbox WHERE kind = 'tool.call';`,
];
const COLUMNS = { runId: column.text, callId: column.text, answer: column.json(ToolAnswer) };

const Call = toolCalled.data.and(z.object({ nodeId: z.string(), runId: z.string(), sessionId: z.string() }));
type Call = z.infer<typeof Call>;

/** Runs in one transaction with the record of its answer, on the caller as it then stands. */
export type Act = (caller: StoredRun) => Omit<ToolAnswer, 'ok'>;

export interface ToolService<Args = unknown> {
  name: string;
  /** Other runs are not offered the tool. */
  isFor: (run: StoredRun) => boolean;
  /** A call that has to `askNode` first gets a workflow. A `HalError` from any part is what the model reads. */
  prepare: (args: Args, caller: StoredRun) => Act | { askNode(): Promise<Act> };
}

/** For a tool that needs no node, and so does all its work in the transaction. */
export function serveLocalTool<Args>(
  tool: Tool<Args>,
  isFor: ToolService['isFor'],
  act: (args: Args, caller: StoredRun) => ReturnType<Act>,
): ToolService {
  return serveTool(tool, { isFor, prepare: (args) => (caller) => act(args, caller) });
}

export function serveTool<Args>(
  tool: Tool<Args>,
  { isFor, prepare }: Omit<ToolService<Args>, 'name'>,
): ToolService {
  return { name: tool.name, isFor, prepare: (args, caller) => prepare(argumentsOf(tool, args), caller) };
}

/** The tools that only the supervisor can answer. A call takes effect once, however often it is told or retried. */
export class SessionTools implements Capability {
  readonly projections = [
    onEvent(toolCalled, ({ node, runId, sessionId }, call) => {
      if (node && runId && sessionId) this.receive({ ...call, nodeId: node.id, runId, sessionId });
    }),
  ];
  readonly hookHandlers = [on(runEnded, ({ id }) => this.answers.delete({ runId: id }))];
  readonly activities = {
    answerToolCall: (handle: WorkflowHandle): Promise<boolean> => this.answerAfterAsking(handle),
  };
  private readonly answers: Table<'toolAnswers', typeof COLUMNS>;

  constructor(
    private readonly deps: NodeServices & { runs: Runs },
    private readonly services: ToolService[],
  ) {
    this.answers = deps.store.migrate('tools', MIGRATIONS).table('toolAnswers', COLUMNS);
    deps.registry.declare({
      type: WORKFLOW,
      isTransient: true,
      describe({ payload }) {
        const { tool, runId } = Call.parse(payload);
        return { input: { tool, runId }, summary: `Run ${runId} calls ${tool}`, attributes: { run: runId } };
      },
    });
  }

  withheldFrom(runId: string): string[] {
    const run = this.deps.runs.table.get(runId);
    return this.services.flatMap(({ name, isFor }) => (isFor(run) ? [] : name));
  }

  private receive(call: Call): void {
    const { registry } = this.deps;
    const key = `${call.runId}-${call.callId}`;
    this.answer(call, () => {
      const prepared = this.prepare(call);
      if (typeof prepared === 'function') return prepared;
      if (!registry.has(key)) registry.launch(WORKFLOW, { key, nodeId: call.nodeId, payload: call });
      return undefined;
    });
  }

  private async answerAfterAsking(handle: WorkflowHandle): Promise<boolean> {
    const { store, registry } = this.deps;
    const workflow = registry.current(handle);
    if (!workflow) return false;
    const call = Call.parse(workflow.payload);

    const asking = async (): Promise<Act> => {
      const prepared = this.prepare(call);
      return typeof prepared === 'function' ? prepared : prepared.askNode();
    };
    const act = await asking().catch((error: unknown): Act => {
      if (codeOf(error) === 'node_offline') throw error;
      return () => {
        throw error;
      };
    });
    return store.transaction(() => {
      registry.close(handle.key);
      return this.answer(call, () => act)?.ok ?? false;
    });
  }

  /** Sends the answer that the call has had before, or else carries it out, unless `actOf` puts that off. */
  private answer(call: Call, actOf: () => Act | undefined): ToolAnswer | undefined {
    const { nodeId, runId, callId } = call;
    const answer = this.answers.find({ runId, callId })?.answer ?? this.carryOut(call, actOf);
    if (!answer) return undefined;

    if (this.deps.runs.table.find(runId)?.endedAt === null)
      this.answers.insert({ runId, callId, answer }, 'ignore');
    this.deps.posted.post({ nodeId, runId }, answerTool, `tool/${callId}`, { callId, answer });
    return answer;
  }

  private carryOut(call: Call, actOf: () => Act | undefined): ToolAnswer | undefined {
    try {
      return this.deps.store.transaction(() => {
        const act = actOf();
        return act && { ok: true, ...act(this.callerOf(call)) };
      });
    } catch (error) {
      if (isStorageFailure(error)) throw error;
      return this.refuse(call, HalError.from(error));
    }
  }

  private prepare(call: Call): ReturnType<ToolService['prepare']> {
    const caller = this.callerOf(call);
    const service = this.services.find(({ name }) => name === call.tool);
    if (service?.isFor(caller)) return service.prepare(call.args, caller);
    throw new HalError('forbidden', `This run has no use of ${call.tool}.`, 'Go on without it.');
  }

  /** No argument names a run: a call acts for the run that the supervisor knows its session to belong to. */
  private callerOf({ nodeId, runId, sessionId }: Call): StoredRun {
    const [run] = this.deps.runs.table.live({ id: runId, nodeId });
    if (run && this.deps.sessions.get(sessionId)?.runId === runId) return run;
    throw new HalError('run_finished', 'This session works for no live run.', 'End your turn.');
  }

  private refuse({ runId, callId, tool }: Call, error: HalError): ToolAnswer {
    if (error.code === 'forbidden') {
      const run = this.deps.runs.table.get(runId);
      const denial = { subject: `${tool}: ${error.message}`, role: run.role ?? undefined };
      this.deps.runs.lifecycle.record(run, toolDenied, denial, `${runId}/denied/${callId}`);
    }
    return { ok: false, text: error.explanation };
  }
}
