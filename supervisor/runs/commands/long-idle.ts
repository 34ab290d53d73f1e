import { HalError } from '../../../protocol/errors.js';
import { formatAge } from '../../../protocol/format.js';
import { LONG_IDLE_MS } from '../../../protocol/records/index.js';
import { describeChanges } from '../../../protocol/requests/index.js';
import type { NodeServices } from '../../nodes/index.js';
import type { StoredRun } from '../run.js';

const ANSWER_TIMEOUT_MS = 10_000;

/** A session that has slept for days believes in files that may have changed since. A person should know before it goes on. */
export async function refuseIfLongIdle(run: StoredRun, { sessions, questions }: NodeServices): Promise<void> {
  const session = sessions.get(run.sessionId ?? '');
  const turn = session && sessions.viewOf(session.id).turn;
  if (!session || !turn || Date.now() - Date.parse(session.lastActivityAt) <= LONG_IDLE_MS) return;

  const since = { project: run.project, runId: run.id, tree: turn.tree, time: session.lastActivityAt };
  const answer = questions.ask(run.nodeId, describeChanges, since, ANSWER_TIMEOUT_MS).catch(() => undefined);
  const changes = (await answer)?.text;

  const meanwhile =
    changes === undefined
      ? 'Its node cannot tell what has changed since.'
      : changes === ''
        ? 'No file has changed since.'
        : `Since then:\n${changes}`;
  throw new HalError(
    'confirmation_needed',
    `The session of run ${run.id} was last active ${formatAge(session.lastActivityAt, new Date())}. ${meanwhile}`,
  );
}
