import * as requests from '../../protocol/requests/index.js';
import { toolsWithheldBy } from '../../protocol/roles/enforcement.js';
import { isReadOnly, keepsNotes } from '../../protocol/roles/role.js';
import { type RequestHandler, serve } from '../link/index.js';
import { quoteDiff } from '../reports/index.js';
import { excludeFromGit, ignoredEntries } from '../repository/git/index.js';
import { importBranches, recordInitialIgnored } from '../repository/worktrees/index.js';
import type { RunHandlerDeps } from './deps.js';
import { isReadOnlyGuest, notesFolderOf } from './open-runs.js';
import { describeCheckout, describeNotes } from './opening-prompt.js';

export function sessionHandlers(deps: RunHandlerDeps): RequestHandler[] {
  const { projects, runs, sessions, specs, environments } = deps;
  return [
    serve(requests.createSession, async ({ runId, epoch, withheld, ...settings }, key) => {
      const place = runs.admit({ runId, epoch });
      const { project, directory, contextFolder } = place;
      if (place.isWorktree) await recordInitialIgnored(place);
      if (!place.ignored && !isReadOnlyGuest(place)) {
        const places =
          directory === projects.directoryOf(project)
            ? [place]
            : [place, projects.uncheckedWorkspaceOf(project)];
        runs.updatePlace(runId, {
          ignored: [...new Set((await Promise.all(places.map(ignoredEntries))).flat())],
        });
      }
      if (place.isGuest && keepsNotes(settings.role))
        await excludeFromGit(directory, `${contextFolder}/runs/`);
      const sessionId = await sessions.create(key, {
        ...settings,
        withheld: [...withheld, ...(settings.role ? toolsWithheldBy(settings.role) : [])],
        runId,
        project,
        directory,
        contextFolder: notesFolderOf(runId, place),
        briefing: specs.briefingOf(project, directory, await environments.variablesOf({ runId, project })),
      });
      // A kill or a move that arrived while the harness was starting found no session to stop.
      if (runs.hasEnded(runId) || !runs.placeOf(runId)) await sessions.stopAllOf(runId);
      return { sessionId, madeWith: { harness: settings.harness, model: settings.model } };
    }),

    serve(requests.promptSession, async (prompt, key) => {
      const { runId, sessionId, text, afterTurn, opens, withNotes, withDiff, anchors, model, mustArrive } =
        prompt;
      const { directory } = runs.admit(prompt);
      const session = sessions.get(sessionId);
      if (anchors !== undefined) sessions.anchorAllOf(runId, anchors);

      // The prompt may name the branch of a delegate or a plan, for the session to merge.
      if (!opens) await importBranches(directory, 'hal/*').catch(() => {});
      const workplace =
        opens && !isReadOnly(session.record.role) ? [await describeCheckout(session.record, deps)] : [];
      const notes = opens || withNotes ? describeNotes(session.record, !withNotes) : [];
      // A person's messages are in the text already.
      const unread = withNotes
        ? sessions.unreadBefore(session.record).filter((message) => !text.includes(message))
        : [];
      const diff = withDiff ? [await quoteDiff(deps, withDiff)] : [];
      const whole = [text, ...workplace, ...notes, ...unread, ...diff].join('\n\n');
      return { delivered: await session.prompt(key, whole, { afterTurn, model, mustArrive }) };
    }),

    serve(requests.setAnchors, ({ runId, anchors }) => {
      sessions.anchorAllOf(runId, anchors);
      return {};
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

    serve(requests.repeatTurnEnd, async ({ sessionId, ...run }) => {
      runs.admit(run);
      await sessions.get(sessionId).repeatTurnEnd();
      return {};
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
      // If a plugin prompts the session again, its next model call then has to wait for a new allowance.
      for (const { allowance } of sessions.ofRun(run.runId)) allowance.giveBack();
      await sessions.interruptAllOf(run.runId);
      return {};
    }),
  ];
}
