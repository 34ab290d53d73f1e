import type { Turn, TurnError } from '../../protocol/turns.js';
import type { Answer } from '../harness/index.js';

/** How long an idle harness may take to finish writing down a turn, or to begin one. */
export const PATIENCE_MS = 10_000;

/** What is known of an open turn whose session the harness shows as idle. */
export interface IdleTurn {
  /** How the turn's latest answer ended, or null if it has none. */
  answerEnd: Answer['end'] | null;
  hasUnansweredPrompt: boolean;
  alreadyResent: boolean;
  harnessRestarted: boolean;
  interruptedByHal: boolean;
  /** An error that the harness announced. Some leave no trace in the messages. */
  announcedError: TurnError | null;
  idleMs: number;
}

export type Ending = Pick<Turn, 'error' | 'interruptedBy'>;

const CRASH: TurnError = { cause: 'harness_crash', message: 'The harness ended in the middle of the turn.' };
const ABANDONED: TurnError = {
  cause: 'provider',
  message: 'The harness went idle without finishing the turn.',
};

/** Idle is not success: it also comes before an error is written down, and after a crash. */
export function judgeIdleTurn(turn: IdleTurn): Ending | 'wait' | 'resend' {
  const { answerEnd, harnessRestarted } = turn;
  const isPatient = turn.idleMs < PATIENCE_MS;

  if (answerEnd === 'partial' && !harnessRestarted && isPatient) return 'wait';
  if (turn.interruptedByHal) return { error: null, interruptedBy: 'hal' };
  if (typeof answerEnd === 'object' && answerEnd !== null) return failed(answerEnd);
  if (answerEnd === 'final' && !turn.hasUnansweredPrompt) return { error: null, interruptedBy: null };
  if (harnessRestarted) return failed(CRASH);
  if (answerEnd === 'aborted') return { error: null, interruptedBy: 'person' };
  if (turn.announcedError) return failed(turn.announcedError);
  // A rejected permission ends a turn between two steps.
  if (answerEnd === 'step' && !turn.hasUnansweredPrompt) return { error: null, interruptedBy: null };
  if (isPatient) return 'wait';

  // A prompt that arrives just as a turn ends is stored, and then never read.
  return turn.hasUnansweredPrompt && !turn.alreadyResent ? 'resend' : failed(ABANDONED);
}

function failed(error: TurnError): Ending {
  return { error, interruptedBy: null };
}
