// An editor names a session before there is a run, and comes back with that name after its restart.

import { join } from 'node:path';
import * as z from 'zod';
import { readRecord, writeRecord } from '../../platform/files.js';
import { stateFolder } from '../../platform/paths.js';

const Link = z.object({ runId: z.string() });

function fileOf(sessionId: string): string {
  return join(stateFolder('editors'), `${encodeURIComponent(sessionId)}.json`);
}

export function runOfSession(sessionId: string): string | undefined {
  return readRecord(fileOf(sessionId), Link)?.runId;
}

export function rememberRun(sessionId: string, runId: string): void {
  try {
    writeRecord(fileOf(sessionId), { runId });
  } catch {
    // The run has started, and is in the editor's list of sessions all the same.
  }
}
