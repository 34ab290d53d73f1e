import { readFileSync } from 'node:fs';
import { type LiveRun, type Prompts, sessionActivities } from '../../activities/index.js';
import { packageFile } from '../../platform/paths.js';
import { renderPrompt } from '../../protocol/config/prompts.js';
import type { DiffArgs } from '../../protocol/requests/index.js';
import { keepsNotes } from '../../protocol/roles/role.js';
import type { ResumeCause } from '../../protocol/temporal/index.js';
import type { AttemptTable } from '../checks/index.js';
import type { Capability, Settings } from '../core/index.js';
import type { Budgets } from '../cost/index.js';
import type { Sessions } from '../nodes/index.js';
import type { Runs, SessionTools } from '../runs/index.js';

const PROVIDER_FAILED = "The model's provider failed during your last turn.";

const SITUATIONS: Record<ResumeCause | 'requested', string> = {
  idle: 'You have stopped, but the work is not reported as done.',
  requested: 'A person asks you to go on.',
  interrupted: 'Your last turn was interrupted, through no fault of yours.',
  stalled:
    'Your last turn hung and was interrupted. Use hal_job for a long command, and start none that waits for input.',
  looping: 'You were interrupted, because you kept repeating yourself. Take another way.',
  rate_limit: PROVIDER_FAILED,
  provider: PROVIDER_FAILED,
  auth: PROVIDER_FAILED,
  quota: PROVIDER_FAILED,
  context_overflow: PROVIDER_FAILED,
  harness_crash: 'Your last turn was cut off by a restart, which also ended any command that was running.',
};

/** All that Hal says to sessions. */
export function createPrompting(deps: {
  settings: Settings;
  runs: Runs;
  attempts: AttemptTable;
  sessions: Sessions;
  budgets: Budgets;
  tools: SessionTools;
  /** Each gives paragraphs for a session's first prompt. */
  briefers: ((runId: string) => string[])[];
  anchorsOf: (runId: string) => string;
  diffFor: (runId: string) => DiffArgs | undefined;
}): Capability & { prompts: Prompts } {
  const { settings, runs, attempts, sessions, budgets, tools, briefers, anchorsOf, diffFor } = deps;

  function renderer(
    name: 'init' | 'resume' | 'handover' | 'feedback',
  ): (run: LiveRun, situation?: string) => string {
    const builtIn = readFileSync(packageFile(`templates/prompts/${name}.md`), 'utf8');
    const withoutNotes = readFileSync(packageFile(`templates/prompts/read-only/${name}.md`), 'utf8');
    return ({ id, project, goal, verify, contextFolder, role }, situation) => {
      const history = {
        messages: runs.messages.deliveredTexts(id),
        feedback: attempts.outcomesOf(id)[0]?.feedback ?? null,
      };
      const configured = name === 'feedback' ? null : settings.config.prompts[name];
      // A configured prompt speaks of files that such a run cannot write.
      return renderPrompt(keepsNotes(role) ? (configured ?? builtIn) : withoutNotes, {
        project,
        goal,
        verify,
        context_dir: contextFolder,
        ...history,
        situation: situation ?? null,
      });
    };
  }

  /** What stands in for .context/ in a run that cannot write there. */
  function lastWordsOf({ id, role }: LiveRun): string | null {
    const { result } = runs.table.get(id);
    return keepsNotes(role) || result === null ? null : `The session before you said this last:\n\n${result}`;
  }

  const opening = renderer('init');
  /** A user's template may leave out what a handover must not lose. */
  function init(run: LiveRun): string {
    const text = opening(run);
    const isWhole = [run.goal ?? '', ...runs.messages.deliveredTexts(run.id)].every((part) =>
      text.includes(part.trim()),
    );
    return isWhole || run.sessionNumber === 0 ? text : `${text}\n\n${anchorsOf(run.id)}`;
  }

  const resume = renderer('resume');
  const prompts: Prompts = {
    // Outside the template, so that a user's own does not lose it.
    init: (run) =>
      [
        init(run),
        ...runs.details.backgroundOf(run.id),
        ...briefers.flatMap((brief) => brief(run.id)),
        lastWordsOf(run),
      ]
        .filter(Boolean)
        .join('\n\n'),
    anchors: ({ id }) => anchorsOf(id),
    diffFor: ({ id }) => diffFor(id),
    handover: renderer('handover'),
    feedback: renderer('feedback'),
    resume: (run, cause) => {
      const error = run.sessionId === null ? undefined : sessions.viewOf(run.sessionId).turn?.error;
      return resume(
        run,
        cause === 'looping' ? `${SITUATIONS[cause]} ${error?.message ?? ''}` : SITUATIONS[cause],
      );
    },
  };
  const { port, requests, messages } = runs;
  return {
    prompts,
    activities: sessionActivities({ runs: port, requests, messages, prompts, budgets, tools }),
  };
}
