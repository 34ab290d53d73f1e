// Stores which run each editor session follows, because an editor reloads a session by its own id after a restart.

import { join } from 'node:path';
import * as z from 'zod';
import { readRecord, writeRecord } from '../../platform/files.js';
import { stateFolder } from '../../platform/paths.js';

const SessionRecord = z.object({ runId: z.string() });

function sessionFile(sessionId: string): string {
  return join(stateFolder('editors'), `${encodeURIComponent(sessionId)}.json`);
}

export function loadRunId(sessionId: string): string | undefined {
  return readRecord(sessionFile(sessionId), SessionRecord)?.runId;
}

export function saveRunId(sessionId: string, runId: string): void {
  try {
    writeRecord(sessionFile(sessionId), { runId });
  } catch {
    // Not fatal: the run has started, and `session/list` still shows it.
  }
}
