import { keepsNotes, cannotChangeFiles } from '../../protocol/roles/role.js';
import { oneLine, shorten } from '../../protocol/text.js';
import type { Report, Turn, TurnError } from '../../protocol/turns.js';
import type { AssistantMessage } from '../harness/index.js';
import type { SessionRecord } from './record.js';

const RESULT_CHARACTERS = 16_000;

/** How long an idle harness may take to store a turn's end, or to begin a turn. */
export const IDLE_GRACE_MS = 10_000;

/** What is known of an open turn whose session the harness shows as idle. */
export interface IdleTurn {
  /** How the turn's latest answer ended, or null if it has none. */
  answerEnd: AssistantMessage['end'] | null;
  hasUnansweredPrompt: boolean;
  alreadyResent: boolean;
  harnessRestarted: boolean;
  interruptedByHal: boolean;
  /** An error from the harness's event stream. Some leave no trace in the messages. */
  announcedError: TurnError | null;
  idleMs: number;
}

export type TurnOutcome = Pick<Turn, 'error' | 'interruptedBy'>;

const CRASH: TurnError = { cause: 'harness_crash', message: 'The harness ended in the middle of the turn.' };
const ABANDONED: TurnError = {
  cause: 'provider',
  message: 'The harness went idle without finishing the turn.',
};

/** Idle is not success: a harness is also idle before it stores an error, and after a crash. */
export function judgeIdleTurn(turn: IdleTurn): TurnOutcome | 'wait' | 'resend' {
  const { answerEnd, harnessRestarted } = turn;
  const isInGrace = turn.idleMs < IDLE_GRACE_MS;

  if (answerEnd === 'partial' && !harnessRestarted && isInGrace) return 'wait';
  if (turn.interruptedByHal) return { error: null, interruptedBy: 'hal' };
  if (typeof answerEnd === 'object' && answerEnd !== null) return failed(answerEnd);
  if (answerEnd === 'final' && !turn.hasUnansweredPrompt) return { error: null, interruptedBy: null };
  if (harnessRestarted) return failed(CRASH);
  if (answerEnd === 'aborted') return { error: null, interruptedBy: 'person' };
  if (turn.announcedError) return failed(turn.announcedError);
  // A rejected permission ends a turn between two steps.
  if (answerEnd === 'step' && !turn.hasUnansweredPrompt) return { error: null, interruptedBy: null };
  if (isInGrace) return 'wait';

  // A prompt that arrives just as a turn ends is stored, and then never read.
  return turn.hasUnansweredPrompt && !turn.alreadyResent ? 'resend' : failed(ABANDONED);
}

function failed(error: TurnError): TurnOutcome {
  return { error, interruptedBy: null };
}

/** A turn's last `hal_report` call and its last message. */
export interface TurnOutput {
  toolReport: Report | null;
  answer: Pick<AssistantMessage, 'text' | 'end'> | null;
}

export function reportOf(
  { role, converses }: Pick<SessionRecord, 'role' | 'converses'>,
  { toolReport, answer }: TurnOutput,
  readFiles: (lastMessage: string) => Report,
): Report {
  const text = answer?.text ?? '';
  // After `in_progress` a session works on, and its status lines or its last message may yet say more.
  if (toolReport && toolReport.status !== 'in_progress') {
    // A read-only role has only one task.
    const status = toolReport.status === 'task_done' && cannotChangeFiles(role) ? 'done' : toolReport.status;
    return { status, summary: oneLine(toolReport.summary, 300) };
  }

  const hasAnswered = answer?.end === 'final' && text.trim() !== '' && !converses;
  return keepsNotes(role)
    ? readFiles(text)
    : { status: hasAnswered ? 'done' : 'in_progress', summary: oneLine(text, 300) };
}

/** With a role, the findings may be in the report or in the last message. Otherwise only the report counts. */
export function resultOf(
  { role }: Pick<SessionRecord, 'role'>,
  { toolReport, answer }: TurnOutput,
): string | undefined {
  const candidates = role
    ? [toolReport?.summary, answer?.text]
    : [toolReport?.status === 'done' ? toolReport.summary : undefined];
  const texts = new Set(candidates.map((text) => text?.trim()).filter(Boolean));
  return shorten([...texts].join('\n\n'), RESULT_CHARACTERS) || undefined;
}
