import { explainError } from '../../platform/file-errors.js';
import { HalError, messageOf } from '../../protocol/errors.js';
import { snapshotRef } from '../../protocol/requests/index.js';
import { shorten } from '../../protocol/text.js';
import type { Harness } from '../harness/index.js';
import { SessionNotes } from '../repository/notes/index.js';
import { changesSince } from '../repository/snapshots/index.js';
import type { SessionRecord } from './record.js';

const LAST_ENTRIES = 15;
const ENTRY_CHARACTERS = 400;

/** Writes notes for a session that left none, or was cut off. Returns whether it wrote any. */
export async function addFallbackNotes(
  session: SessionRecord,
  harness: Harness,
  asked: boolean,
): Promise<boolean> {
  const notes = new SessionNotes(session);
  const hasFinished = session.turn === null && !session.wasCutShort;
  if (asked && hasFinished && notes.fingerprint() !== session.notesWhenPrompted) return false;

  const [todos, entries, changes] = await Promise.all([
    harness.todos(session).catch(nothingIfBroken),
    harness.transcript(session).catch(nothingIfBroken),
    changesSince(session, snapshotRef(session.runId, 'start')).catch(() => 'git could not tell.'),
  ]);
  const ownEntries = entries.filter(({ role }) => role !== 'user').slice(-LAST_ENTRIES);
  const sections = {
    'Its to-do list': todos.map(({ text, done }) => `- [${done ? 'x' : ' '}] ${text}`).join('\n'),
    'Files changed since the run began': changes,
    'What it last said and did': ownEntries
      .map(({ role, text }) => `- ${role}: ${shorten(text, ENTRY_CHARACTERS)}`)
      .join('\n'),
  };
  const body = Object.entries(sections).map(([title, text]) => `## ${title}\n\n${text || 'None.'}\n`);

  try {
    notes.addLog(
      `hal-${session.id.replace(/\W/g, '-')}.md`,
      `# Notes by Hal on session ${session.id}\n\n${body.join('\n')}`,
    );
  } catch (error) {
    const explained = explainError(error);
    if (explained.code === 'permission_denied' || explained.code === 'storage_failed') throw explained;
    throw new HalError(
      'snapshot_failed',
      `The notes cannot be written in ${session.directory}: ${messageOf(error)}.`,
    );
  }
  return true;
}

/** An unreadable session must still be replaceable. A retryable error, such as a restart, is rethrown. */
function nothingIfBroken(error: unknown): never[] {
  if (HalError.from(error).retryable) throw error;
  return [];
}
