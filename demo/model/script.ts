import * as z from 'zod';
import type { Message } from './conversation.js';
import { Step } from './steps.js';

const SCRIPT = /@@script ([\w-]+)/g;

/** The text to put in a prompt so that the model follows `steps`. */
export function script(steps: Step[]): string {
  return `@@script ${Buffer.from(JSON.stringify(steps)).toString('base64url')}`;
}

/**
 * Follows the newest script of a conversation. An answer stays in the conversation, so counting answers
 * gives the position, even after a restart. An error or a hang leaves no trace there, and is counted here.
 */
export class ScriptPlayer {
  private readonly failuresServed = new Map<string, number>();

  /** Gives undefined with no script, and past its end. */
  nextStep(messages: Message[], sessionId: string | undefined): Step | undefined {
    const found = newestScript(messages);
    if (found === undefined) return undefined;

    let answersToSkip = found.answers;
    for (const [index, step] of decode(found.encoded).entries()) {
      if ('loop' in step) return step;

      if ('status' in step || 'hang' in step) {
        const key = `${sessionId} ${index} ${found.encoded}`;
        if (answersToSkip === 0 && this.countFailure(key) <= (step.times ?? Infinity)) return step;
      } else {
        if (answersToSkip === 0) return step;
        answersToSkip--;
      }
    }
    return undefined;
  }

  private countFailure(key: string): number {
    const count = (this.failuresServed.get(key) ?? 0) + 1;
    this.failuresServed.set(key, count);
    return count;
  }
}

function newestScript(messages: Message[]): { encoded: string; answers: number } | undefined {
  let answers = 0;
  for (const { role, text } of messages.toReversed()) {
    if (role === 'assistant') answers++;
    const encoded = role === 'user' ? [...text.matchAll(SCRIPT)].at(-1)?.[1] : undefined;
    if (encoded !== undefined) return { encoded, answers };
  }
  return undefined;
}

function decode(encoded: string): Step[] {
  return z.array(Step).parse(JSON.parse(Buffer.from(encoded, 'base64url').toString()));
}
