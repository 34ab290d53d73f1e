import { oneLine } from '../text.js';
import { findStatusLine, STATUS_LABEL } from './locate.js';
import { BULLET, type ProseLine, proseLines } from './prose.js';

const MAX_SUMMARY_LENGTH = 200;

const TASK_LABEL = /^[^\p{L}\p{N}]{0,20}(?:(?:current |active )?task|summary|(?:현재 ?)?작업|요약)\s?[:：]/iu;
const DATE_LABEL = /^(?:last updated|updated|date)\s?:/i;

/** A line with only these words, such as "Current task", says nothing about the project. */
const GENERIC_WORDS = new Set(
  [
    'active completed context current description details done goal goals in log md next notes objective',
    'overview plan progress project report session status steps summary task tasks todo work',
    '개요 메모 목표 상태 상황 요약 작업 진행 현재 현황',
  ].flatMap((words) => words.split(' ')),
);

/** The current task or the summary, in one line: a labelled one, else the file's first informative line. */
export function readTaskOrSummary(text: string): string | undefined {
  const lines = proseLines(text);
  const statusStart = findStatusLine(lines)?.start ?? -1;
  let first: string | undefined;

  for (const line of lines) {
    const holdsStatus = statusStart >= line.start && statusStart < line.start + line.text.length;
    if (holdsStatus || STATUS_LABEL.test(line.text) || isCode(line)) continue;

    const words = plainWords(line);
    const task = TASK_LABEL.test(words) ? unquote(words.replace(TASK_LABEL, '').trim()) : '';
    if (/[\p{L}\p{N}]/u.test(task)) return oneLine(task, MAX_SUMMARY_LENGTH);

    if (first === undefined && isInformative(line, words)) first = oneLine(words, MAX_SUMMARY_LENGTH);
  }
  return first;
}

function isCode({ nested, text }: ProseLine): boolean {
  return nested && !BULLET.test(text);
}

function plainWords({ text }: ProseLine): string {
  return text
    .slice(0, MAX_SUMMARY_LENGTH * 5)
    .replace(/^[\s>]*(?:#{1,6}\s)?/, '')
    .replace(BULLET, '')
    .replace(/^\[[ x]\]|\*\*/gi, '')
    .trim();
}

function unquote(value: string): string {
  return value.replace(/^(["'])(.*)\1$/, '$2');
}

function isInformative(line: ProseLine, words: string): boolean {
  if (line.kind === 'front_matter' || words.startsWith('|') || DATE_LABEL.test(words)) return false;

  const terms = words.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return !terms.every((term) => GENERIC_WORDS.has(term));
}
