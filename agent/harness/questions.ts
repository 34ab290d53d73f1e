import type { Decision } from '../../protocol/requests.js';
import type { HarnessAsk } from './port.js';

/** One of those that a harness asks together. */
export interface Question {
  text: string;
  options: string[];
}

export function questionAsk(id: string, sessionId: string, questions: Question[]): HarnessAsk {
  const choices = questions.map(({ options }) => options.join(' / ')).filter(Boolean);
  return {
    kind: 'question',
    id,
    sessionId,
    text: questions.map(({ text }) => text).join('\n'),
    // One press cannot answer several questions.
    options: questions.length === 1 ? questions.flatMap(({ options }) => options) : [],
    detail: choices.map((line) => `Options: ${line}`).join('\n'),
  };
}

/** A line for each question, or else all of the text for each. A refusal is an answer too, as it would else end the turn. */
export function answersTo(count: number, decision: Decision): string[] {
  const text = decision.granted ? decision.text : `No answer is given. ${decision.text}`;
  const lines = text.split('\n');
  return lines.length === count ? lines : Array.from({ length: count }, () => text);
}

/** An answer as a form's field of this type takes it, or undefined if it is none of that type. */
export function typedAnswer(type: string, text: string): string | number | boolean | string[] | undefined {
  if (type === 'array' || type === 'multiselect') return [text];
  if (type === 'boolean') return /^(y|yes|true|n|no|false)$/i.test(text) ? /^[yt]/i.test(text) : undefined;
  if (type === 'number' || type === 'integer') return /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : undefined;
  return text;
}
