import { diffCommand, transcriptCommand } from '../../../protocol/commands/index.js';
import { HalError } from '../../../protocol/errors.js';
import { type DiffArgs, readDiff, readTranscript } from '../../../protocol/requests/index.js';
import { type Actor, type CommandHandler, prepareThenHandle, maySee } from '../../core/index.js';
import { onlyVisits, type RunServices, type StoredRun } from '../../runs/index.js';

/** Shorter than halctl's own time limit, so that the error names the slow node. */
export const ANSWER_LIMIT_MS = 8000;

interface FoundSession {
  nodeId: string;
  project: string;
  runId: string | null;
  sessionId: string;
}

/** Transcripts and diffs stay on their node. The supervisor passes them on, and stores neither. */
export function transcriptAndDiffHandlers({ runs, sessions, questions }: RunServices): CommandHandler[] {
  /** The session that is named, which may be a child or belong to no run. Else the run's current one. */
  function sessionOf(target: string, actor: Actor): FoundSession {
    const named = sessions.get(target);
    const namedOn = sessions.nodeIdOf(target);
    if (named?.project && namedOn !== undefined && maySee(actor, named.project))
      return { nodeId: namedOn, project: named.project, runId: named.runId, sessionId: named.id };

    const { id, project, nodeId, sessionId } = runs.lookup.run(target, actor);
    if (sessionId === null) throw new HalError('no_session', `Run ${id} on ${project} has had no session.`);
    return { nodeId: sessions.nodeIdOf(sessionId) ?? nodeId, project, runId: id, sessionId };
  }

  return [
    prepareThenHandle(transcriptCommand, async ({ target, tail }, actor) => {
      const { nodeId, project, runId, sessionId } = sessionOf(target, actor);
      const args = { project, sessionId, tail };
      const transcript = await questions.ask(nodeId, readTranscript, args, ANSWER_LIMIT_MS);
      return () => ({ project, runId, sessionId, ...transcript });
    }),

    prepareThenHandle(diffCommand, async ({ target }, actor) => {
      const run = runs.lookup.run(target, actor);
      if (onlyVisits(run))
        throw new HalError(
          'bad_request',
          `Run ${run.id} has no diff, as the role ${run.role} only reads.`,
          `\`halctl status ${run.id}\` shows its result.`,
        );
      const diff = await questions.ask(run.nodeId, readDiff, diffArgsOf(run), ANSWER_LIMIT_MS);
      return () => ({ project: run.project, runId: run.id, ...diff });
    }),
  ];
}

export function diffArgsOf({ id, project, resultCommit }: StoredRun): DiffArgs {
  return { project, runId: id, commit: resultCommit };
}
