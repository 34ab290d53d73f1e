import * as z from 'zod';
import { prose } from '../../protocol/commands/definition.js';
import { HalError } from '../../protocol/errors.js';
import { oneLine } from '../../protocol/text.js';
import type { SessionCall } from '../../protocol/tool-calls.js';
import { REPORT_STATUSES } from '../../protocol/turns.js';
import type { Jobs } from '../jobs/index.js';
import type { Session, Sessions } from '../sessions/index.js';

const JOB_TIMEOUT_MS = 24 * 60 * 60 * 1000;
const JOBS_AT_ONCE = 4;

type ToolCall = Extract<SessionCall, { kind: 'tool' }>;
type Tool = (call: ToolCall, session: Session) => string | Promise<string>;

/** A harness checks no arguments, so the model reads here what was wrong with them. */
function argumentsOf<Args>(schema: z.ZodType<Args>, { tool, args }: ToolCall): Args {
  const parsed = schema.safeParse(args);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
  throw new HalError(
    'bad_request',
    `${tool} did nothing, as its arguments are wrong. ${problems.join('; ')}.`,
  );
}

/** Answers a session's calls. Each is tied to the run that its session, or that session's ancestor, belongs to. */
export function answerCalls(sessions: Sessions, jobs: Jobs): (call: SessionCall) => Promise<string> {
  const tools = new Map<string, Tool>([
    ['hal_report', report],
    ['hal_job', (call, session) => startJob(call, session, jobs)],
  ]);

  return async (call) => {
    const session = await sessions.findOwner(call.sessionId);
    if (call.kind !== 'tool') {
      // A person's own session is left alone.
      await (call.kind === 'clear' ? session?.clear(call) : session?.allowance.admit());
      return '';
    }
    const tool = tools.get(call.tool);
    if (!tool || !session)
      throw new HalError('bad_request', `${call.tool} works only in a session of a Hal run.`);
    if (call.sessionId !== session.record.id) {
      throw new HalError(
        'bad_request',
        `A subagent cannot use ${call.tool}. Tell the session that started you.`,
      );
    }
    return tool(call, session);
  };
}

async function report(call: ToolCall, session: Session): Promise<string> {
  const { status, summary } = argumentsOf(
    z.object({ status: z.enum(REPORT_STATUSES), summary: prose(10_000) }),
    call,
  );
  await session.report({ status, summary: oneLine(summary, 300) });
  return status === 'in_progress'
    ? 'Noted. Carry on.'
    : 'Noted. End your turn now, so that Hal can act on it.';
}

function startJob(call: ToolCall, { record }: Session, jobs: Jobs): string {
  const { command } = argumentsOf(z.object({ command: prose(10_000) }), call);
  const id = `job-${call.id.slice(-12)}`;
  const { runId, project, directory } = record;
  const others = jobs.runningOf(runId).filter((job) => job.wakesSession && job.id !== id);
  if (others.some((job) => job.command === command)) {
    throw new HalError(
      'bad_request',
      'That command is running already. End your turn: you will get its result.',
    );
  }
  if (others.length >= JOBS_AT_ONCE) {
    throw new HalError(
      'bad_request',
      `${JOBS_AT_ONCE} jobs are running already. End your turn, and wait for one.`,
    );
  }

  jobs.start({ id, runId, project, directory, command, timeoutMs: JOB_TIMEOUT_MS, wakesSession: true });
  return `${id} is running. Do not poll it: do other work, or end your turn. You will get a message with its result.`;
}
