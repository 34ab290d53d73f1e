import type { Decision } from '../../protocol/requests/index.js';
import type { HarnessAsk } from './port.js';

/** A harness may ask several of these at once. */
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
    // One button cannot answer several questions.
    options: questions.length === 1 ? questions.flatMap(({ options }) => options) : [],
    detail: choices.map((line) => `Options: ${line}`).join('\n'),
  };
}

/** One line for each question, or else the whole text for each. A refusal is sent as an answer, so the turn goes on. */
export function answersTo(count: number, decision: Decision): string[] {
  const text = decision.granted ? decision.text : `No answer is given. ${decision.text}`;
  const lines = text.split('\n');
  return lines.length === count ? lines : Array.from({ length: count }, () => text);
}

/** Converts an answer to a form field's type. Undefined if it does not fit. */
export function typedAnswer(type: string, text: string): string | number | boolean | string[] | undefined {
  if (type === 'array' || type === 'multiselect') return [text];
  if (type === 'boolean') return /^(y|yes|true|n|no|false)$/i.test(text) ? /^[yt]/i.test(text) : undefined;
  if (type === 'number' || type === 'integer') return /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : undefined;
  return text;
}
