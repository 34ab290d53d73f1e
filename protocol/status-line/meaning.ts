import { oneLine } from '../text.js';

export interface Status {
  status: 'in_progress' | 'done' | 'blocked';
  /** Why the work is blocked, if the file says. Empty otherwise. */
  reason: string;
}

export const IN_PROGRESS: Status = { status: 'in_progress', reason: '' };

/** The status is in the first words, so the patterns need not scan further. */
const MAX_VALUE_LENGTH = 600;
const MAX_REASON_LENGTH = 500;

const DECORATION = /^(?:\[x\]|:\w+:|[^\p{L}\p{N}])*/iu;
/** Marks that negate the word after them: strikethrough, an empty checkbox, a placeholder or a question mark. */
const RETRACTION = /~~|\[ \]|[<{?☐⬜]/u;
const UNFINISHED_MARK = /[❌✗✘🚧⏳🔄]/u;
/** What may directly follow a word: emphasis, quotes and emoji. */
const CLOSERS = /^(?:[\s*_`"'”’\]✓]|\p{Extended_Pictographic}|\ufe0f)*/u;

const DONE =
  /^(?:(?:all|fully|100%|task|project|work|모두|작업) ){0,2}(?:done|completed?|finished|완료(?:됨|함|했습니다|되었습니다)?)/i;
const BLOCKED = /^(?:blocked|차단됨?|막힘|블록됨)/i;
const WORKING =
  /^(?:in[ _-]?progress|wip|working|ongoing|not (?:yet )?(?:done|started)|진행 ?중|작업 ?중|미완료)/i;

const REMARK = /^(?:[([:：,.;!–—]|-+\s|(?:(?:on|at|as of) )?\d{4}-\d\d)/i;
const REASON = /^(?:[([:：,.;!–—]|-+\s|(?:on|by|because|until|due to|waiting|pending|since|for)\b)/i;

/** Phrases such as "no failures" and "nothing left", which contain a word from HEDGES but are not hedges. */
const REASSURANCE = /\b(?:0|no|zero|nothing|none|without)(?: [\w-]+){1,2}/gi;
const HEDGES = [
  /\?|n't\b|^\W*(?:no|false|\d{1,2}%)(?:\W*$|,)/i,
  /\b(?:except|but|not|yet|still|almost|mostly|partly|partially|apart from|other than|so far|for now)\b/i,
  /\b(?:pending|remain(?:s|ing)?|left|next|to-?do|needs?|waiting|awaiting|blocked|wip|in[ _-]?progress)\b/i,
  /\b(?:\d+|some|tests?|are|is) (?:fails?|failing|failed|failures?)\b/i,
  /아님|아직|제외|남음|남았|미완|예정|진행 ?중/,
];
const FRACTION = /(?<![\d/])(\d+) ?(?:\/|of) ?(\d+)(?![\d/])/g;

/** Interprets the value of a status line. Returns undefined unless it is clearly a status. */
export function parseStatusValue(value: string): Status | undefined {
  const written = value.slice(0, MAX_VALUE_LENGTH).trim();
  const decoration = DECORATION.exec(written)?.[0] ?? '';
  const words = written.slice(decoration.length).normalize();

  if (WORKING.test(words)) return IN_PROGRESS;
  if (RETRACTION.test(decoration)) return undefined;

  const reason = textAfter(BLOCKED, words);
  if (reason !== undefined) return asBlocked(reason);

  const remark = textAfter(DONE, words);
  if (remark === undefined || UNFINISHED_MARK.test(written)) return undefined;
  return remark === '' || (REMARK.test(remark) && !isHedged(remark))
    ? { status: 'done', reason: '' }
    : undefined;
}

function textAfter(keyword: RegExp, words: string): string | undefined {
  return keyword.test(words) ? words.replace(keyword, '').replace(CLOSERS, '') : undefined;
}

function isHedged(remark: string): boolean {
  const claims = remark.replace(REASSURANCE, '');
  const isPartial = [...remark.matchAll(FRACTION)].some(([, part, whole]) => Number(part) < Number(whole));
  return isPartial || HEDGES.some((hedge) => hedge.test(claims));
}

function asBlocked(rest: string): Status | undefined {
  if (rest !== '' && !REASON.test(rest)) return undefined;

  const reason = tidyReason(rest);
  const isDenial = /^(?:no|none|false|done|in[ _-]?progress)\b\W*(?:$|done|in[ _-]?progress)/i.test(reason);
  return isDenial ? undefined : { status: 'blocked', reason };
}

export function tidyReason(written: string): string {
  const reason = oneLine(written.slice(0, MAX_VALUE_LENGTH), MAX_REASON_LENGTH)
    .replace(/^[\s*:：,.;!–—-]+/, '')
    .replace(/[\s*]+$/, '')
    .replace(/^[([]([^()[\]]*)[)\]]\.?$/, '$1');

  // In a quoted value, the opening quote was removed with the keyword, so drop the closing one too.
  const last = reason.at(-1) ?? '';
  const isStray = /["'`]/.test(last) && reason.split(last).length % 2 === 0;
  return isStray ? reason.slice(0, -1) : reason;
}
