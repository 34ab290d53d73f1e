import { readFileSync } from 'node:fs';
import { packageFile } from '../../../platform/paths.js';
import { renderPrompt } from '../../../protocol/config/prompts.js';
import { keepsNotes } from '../../../protocol/roles/role.js';
import type { ResumeCause } from '../../../protocol/temporal/index.js';
import type { CheckServices } from '../../checks/index.js';
import type { StoredRun } from '../../runs/index.js';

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
  usage_limit: 'Your last turn met a usage limit. You can go on now.',
  model_unavailable: PROVIDER_FAILED,
  rejected: PROVIDER_FAILED,
  bad_history: PROVIDER_FAILED,
  context_overflow: PROVIDER_FAILED,
  harness_crash: 'Your last turn was cut off by a restart, which also ended any command that was running.',
};

/** All that Hal says to sessions. */
export interface Prompts {
  init(run: StoredRun): string;
  handover(run: StoredRun): string;
  resume(run: StoredRun, cause: ResumeCause | 'requested'): string;
  feedback(run: StoredRun): string;
  /** What no compaction may take from a session. */
  anchors(runId: string): string;
}

/** Each of `briefers` gives paragraphs for a session's first prompt. */
export function createPrompts(
  { settings, runs, attempts, sessions }: CheckServices,
  anchors: Prompts['anchors'],
  briefers: ((runId: string) => string[])[],
): Prompts {
  function renderer(name: Exclude<keyof Prompts, 'anchors'>): (run: StoredRun, situation?: string) => string {
    const builtIn = readFileSync(packageFile(`templates/prompts/${name}.md`), 'utf8');
    const withoutNotes = readFileSync(packageFile(`templates/prompts/read-only/${name}.md`), 'utf8');
    return ({ id, project, goal, verify, contextFolder, roleDefinition }, situation) => {
      const configured = name === 'feedback' ? null : settings.config.prompts[name];
      // A configured prompt speaks of files that such a run cannot write.
      return renderPrompt(keepsNotes(roleDefinition) ? (configured ?? builtIn) : withoutNotes, {
        project,
        goal,
        verify,
        context_dir: contextFolder,
        messages: runs.messages.deliveredTexts(id),
        feedback: attempts.outcomesOf(id)[0]?.feedback ?? null,
        situation: situation ?? null,
      });
    };
  }
  const [opening, resume] = [renderer('init'), renderer('resume')];

  function init(run: StoredRun): string {
    const { id, goal, result, sessionNumber, roleDefinition } = run;
    const text = opening(run);
    // A user's template may leave out what a handover must not lose.
    const isWhole = [goal ?? '', ...runs.messages.deliveredTexts(id)].every((part) =>
      text.includes(part.trim()),
    );
    const paragraphs = [
      text,
      !isWhole && sessionNumber > 0 && anchors(id),
      ...runs.details.backgroundOf(id),
      ...briefers.flatMap((brief) => brief(id)),
      // This stands in for .context/ in a run that cannot write there.
      !keepsNotes(roleDefinition) && result !== null && `The session before you said this last:\n\n${result}`,
    ];
    return paragraphs.filter(Boolean).join('\n\n');
  }

  return {
    init,
    anchors,
    handover: renderer('handover'),
    feedback: renderer('feedback'),
    resume(run, cause) {
      const error = cause === 'looping' ? sessions.viewOf(run.sessionId ?? '').turn?.error : undefined;
      return resume(run, error ? `${SITUATIONS[cause]} ${error.message}` : SITUATIONS[cause]);
    },
  };
}
