import Handlebars from 'handlebars';
import { messageOf } from '../errors.js';
import { oneLine } from '../text.js';
import { text } from './values.js';

/** The variables of a prompt template. */
export interface PromptValues {
  project: string;
  goal: string | null;
  verify: string | null;
  context_dir: string;
  /** Why the session is prompted again, in a sentence. */
  situation: string | null;
  /** The output of the last failed check. */
  feedback: string | null;
  /** The messages that people have injected so far. */
  messages: string[];
}

const SAMPLE: PromptValues = {
  project: 'a',
  goal: 'a',
  verify: 'a',
  context_dir: 'a',
  situation: 'a',
  feedback: 'a',
  messages: ['a'],
};

/** Values are data: braces or markup in a goal reach the model as they were typed. */
export function renderPrompt(template: string, values: PromptValues): string {
  return Handlebars.compile(template, { noEscape: true, strict: true })(values).trim();
}

export const promptTemplate = text
  .superRefine((template, context) => {
    try {
      renderPrompt(template, SAMPLE);
    } catch (error) {
      const known = Object.keys(SAMPLE).join(', ');
      context.addIssue(
        `is not a usable Handlebars template: ${oneLine(messageOf(error), 200)}. It may use ${known}`,
      );
    }
  })
  .nullable()
  .default(null);
