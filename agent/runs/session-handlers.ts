import * as requests from '../../protocol/requests.js';
import { withheldBy } from '../../protocol/roles/powers.js';
import { keepsNotes } from '../../protocol/roles/role.js';
import type { ProjectSpecs } from '../environment/index.js';
import { type RequestHandler, serve } from '../link/index.js';
import type { Sessions } from '../sessions/index.js';
import { excludeFromGit, Notes } from '../workspace/index.js';
import { notePrepared } from '../worktrees/index.js';
import { notesFolderOf, type OpenRuns } from './open-runs.js';

export function sessionHandlers(runs: OpenRuns, sessions: Sessions, specs: ProjectSpecs): RequestHandler[] {
  return [
    serve(requests.createSession, async ({ runId, epoch, withheld, ...settings }, key) => {
      const place = runs.admit({ runId, epoch });
      const { project, directory, contextFolder } = place;
      if (place.isWorktree) await notePrepared(place);
      if (place.isGuest && keepsNotes(settings.role))
        await excludeFromGit(directory, `${contextFolder}/runs/`);
      const sessionId = await sessions.create(key, {
        ...settings,
        withheld: [...withheld, ...(settings.role ? withheldBy(settings.role) : [])],
        runId,
        project,
        directory,
        contextFolder: notesFolderOf(runId, place),
        briefing: specs.briefingOf(project, directory),
      });
      // A kill or a move that came while the harness was starting found no session to stop.
      if (runs.hasEnded(runId) || !runs.placeOf(runId)) await sessions.stopAllOf(runId);
      return { sessionId };
    }),

    serve(requests.promptSession, async ({ sessionId, text, afterTurn, withNotes, model, ...run }, key) => {
      runs.admit(run);
      const session = sessions.get(sessionId);
      const fullText =
        withNotes && keepsNotes(session.record.role)
          ? `${text}\n\n${new Notes(session.record).quote()}`
          : text;
      return { delivered: await session.prompt(key, fullText, { afterTurn, model }) };
    }),

    serve(requests.interruptSession, async ({ sessionId, afterTool, error, ...run }) => {
      runs.admit(run);
      await sessions.get(sessionId).interrupt({ afterTool, error });
      return {};
    }),

    serve(requests.stopSession, async ({ sessionId, ...run }) => {
      runs.admit(run);
      await sessions.stop(sessionId);
      return {};
    }),

    serve(requests.completeNotes, async ({ sessionId, asked, ...run }) => {
      runs.admit(run);
      return { added: await sessions.completeNotes(sessionId, asked) };
    }),

    serve(requests.inspectSession, async ({ sessionId, ...run }) => {
      runs.admit(run);
      return sessions.get(sessionId).clock();
    }),

    serve(requests.answerAsk, async ({ sessionId, askId, decision }) => {
      await sessions.ownerOf(sessionId)?.answer(askId, decision);
      return {};
    }),

    serve(requests.grantAllowance, async ({ runId, askId, ...grant }) => {
      for (const { allowance } of sessions.ofRun(runId)) allowance.grant(askId, grant);
      return {};
    }),

    serve(requests.recallAllowance, async ({ runId }) => {
      for (const { allowance } of sessions.ofRun(runId)) allowance.giveBack();
      return {};
    }),

    serve(requests.pauseRun, async (run) => {
      runs.raiseEpoch(run);
      await sessions.interruptAllOf(run.runId);
      return {};
    }),
  ];
}
