import { readFileSync } from 'node:fs';
import { type LiveRun, type Prompts, sessionActivities } from '../../activities/index.js';
import { packageFile } from '../../platform/paths.js';
import { type PromptValues, renderPrompt } from '../../protocol/config/prompts.js';
import type { SupervisorConfig } from '../../protocol/config/supervisor.js';
import type { ResumeCause } from '../../protocol/workflows.js';
import type { Capability } from '../capability.js';
import type { Checks } from '../checks/index.js';
import type { Runs } from '../runs/index.js';

const SITUATIONS: Record<ResumeCause | 'requested', string> = {
  idle: 'You have stopped, but the work is not reported as done.',
  requested: 'A person asks you to go on.',
  provider: "The model's provider failed during your last turn.",
  harness_crash: 'Your last turn was cut off by a restart, which also ended any command that was running.',
};

function shippedTemplate(name: string): string {
  return readFileSync(packageFile(`templates/prompts/${name}.md`), 'utf8');
}

/** All that Hal says to sessions. */
export function createPrompting(needs: {
  config: SupervisorConfig['prompts'];
  runs: Runs;
  checks: Checks;
}): Capability {
  const { config, runs, checks } = needs;
  const init = config.init ?? shippedTemplate('init');
  const resume = config.resume ?? shippedTemplate('resume');
  const feedback = shippedTemplate('feedback');

  function render(
    template: string,
    { id, project, goal, verify }: LiveRun,
    values: Partial<PromptValues>,
  ): string {
    const messages = runs.messages.deliveredTexts(id);
    return renderPrompt(template, {
      project,
      goal,
      verify,
      messages,
      situation: null,
      feedback: null,
      ...values,
    });
  }

  const prompts: Prompts = {
    init: (run) => render(init, run, {}),
    resume: (run, cause, turnId) =>
      render(resume, run, { situation: SITUATIONS[cause], feedback: checks.feedbackOn(run.id, turnId) }),
    feedback: (run, turnId) => render(feedback, run, { feedback: checks.feedbackOn(run.id, turnId) }),
  };

  return {
    activities: sessionActivities({
      runs: runs.port,
      requests: runs.requests,
      messages: runs.messages,
      prompts,
    }),
  };
}
