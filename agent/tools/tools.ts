import { HalError } from '../../protocol/errors.js';
import { classifyProviderError, isTransient } from '../../protocol/provider-errors/index.js';
import type { SessionCall, ToolPermissionCall } from '../../protocol/tool-calls.js';
import { argumentsOf, jobTool, reportTool, TOOLS } from '../../protocol/tools.js';
import type { Jobs } from '../jobs/index.js';
import type { RunHandlerDeps } from '../runs/index.js';
import { type Session, toolCallRefused } from '../sessions/index.js';
import type { ToolRelay } from './relay.js';

const JOB_TIMEOUT_MS = 24 * 60 * 60 * 1000;
const MAX_JOBS = 4;

type ToolCall = Extract<SessionCall, { kind: 'tool' }>;

/** Answers a session's calls. Each is tied to the run that its session, or that session's ancestor, belongs to. */
export function answerCalls(
  { sessions, jobs, checkoutWatcher, harnesses }: RunHandlerDeps,
  relay: ToolRelay,
): (call: SessionCall) => Promise<string> {
  async function callTool(call: ToolCall, session: Session | undefined): Promise<string> {
    const tool = TOOLS.find(({ name }) => name === call.tool);
    if (!tool || !session)
      throw new HalError('bad_request', `${call.tool} works only in a session of a Hal run.`);
    if (call.sessionId !== session.record.id) {
      throw new HalError(
        'bad_request',
        `A subagent cannot use ${call.tool}. Tell the session that started you.`,
      );
    }
    if (tool === reportTool) return report(call, session);
    if (tool === jobTool) return startJob(call, session, jobs);
    // Validated here too, so that the model learns of bad arguments while the supervisor is down.
    return relay.call({ ...call, args: argumentsOf(tool, call.args) }, session);
  }

  /** The rules of a session that has ended or was lost are unknown. A person's own session has none. */
  async function authorize(call: ToolPermissionCall, session: Session | undefined): Promise<void> {
    if (session && !session.record.wasLost) return session.asks.authorize(call);
    if (session || (await sessions.descendsFromHal(call.harness, call.sessionId)))
      throw toolCallRefused('Hal has ended this session.');
  }

  async function answer(call: SessionCall, session: Session | undefined): Promise<string> {
    if (call.kind === 'refused') {
      const error = classifyProviderError(call.failure, Date.now());
      if (!isTransient(error)) session?.receive({ kind: 'refusal', sessionId: call.sessionId, error });
      return '';
    }
    const problem = session ? checkoutWatcher.check(session.record.runId) : null;
    if (problem !== null && call.kind === 'spend') await session?.refuseModelCall();
    if (problem !== null) throw toolCallRefused(problem);
    // A harness that announces only the calls of Hal's tools may have run others unseen.
    if (call.kind === 'authorize' && harnesses.get(call.harness).offer.capabilities?.guardsTools)
      session?.files.beforeToolCall();
    if (call.kind === 'tool') return callTool(call, session);

    if (call.kind === 'spend') {
      await (session?.admitModelCall(call) ?? sessions.admitOrphanCall(call.harness, call.sessionId));
      return String(session?.allowance.spareCalls ?? Infinity);
    }
    if (call.kind === 'authorize') await authorize(call, session);
    else session?.asks.explainMissingTool(call);
    return '';
  }

  return async (call) => {
    const session = await sessions.findOwner(call.harness, call.sessionId);
    return session ? session.interruption.guard(() => answer(call, session)) : answer(call, undefined);
  };
}

async function report({ args }: ToolCall, session: Session): Promise<string> {
  const reported = argumentsOf(reportTool, args);
  if (!(await session.report(reported)))
    return 'Not noted: a new message has come. Act on it, then report again.';
  if (reported.status === 'in_progress') return 'Noted. Carry on.';
  return session.record.role === null
    ? 'Noted. End your turn now, so that Hal can act on it.'
    : 'Noted. Now end your turn with your whole result, even if you have written it before: only your last message is passed on.';
}

function startJob(call: ToolCall, { record }: Session, jobs: Jobs): string {
  const { command } = argumentsOf(jobTool, call.args);
  const id = `job-${call.id.slice(-12)}`;
  const { runId, project, directory } = record;
  const others = jobs.runningOf(runId).filter((job) => job.wakesSession && job.id !== id);
  if (others.some((job) => job.command === command)) {
    throw new HalError(
      'bad_request',
      'That command is running already. End your turn: you will get its result.',
    );
  }
  if (others.length >= MAX_JOBS) {
    throw new HalError(
      'bad_request',
      `${MAX_JOBS} jobs are running already. End your turn, and wait for one.`,
    );
  }

  jobs.start({ id, runId, project, directory, command, timeoutMs: JOB_TIMEOUT_MS, wakesSession: true });
  return `${id} is running. Do not poll it: do other work, or end your turn. You will get a message with its result.`;
}
