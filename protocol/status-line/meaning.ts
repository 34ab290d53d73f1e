import { oneLine } from '../text.js';

export interface Status {
  status: 'in_progress' | 'done' | 'blocked';
  /** Why the work is blocked, if the file says. Empty otherwise. */
  reason: string;
}

export const IN_PROGRESS: Status = { status: 'in_progress', reason: '' };

/** A status is told in its first words, so no pattern needs to see more than this. */
const LONGEST_VALUE = 600;
const LONGEST_REASON = 500;

const DECORATION = /^(?:\[x\]|:\w+:|[^\p{L}\p{N}])*/iu;
/** Marks that take back the word after them: struck out, unticked, a placeholder, or work under way. */
const RETRACTION = /~~|\[ \]|[<{?☐⬜]/u;
const UNFINISHED_MARK = /[❌✗✘🚧⏳🔄]/u;
/** What may cling to the end of a word: emphasis, quotes and emoji. */
const CLOSERS = /^(?:[\s*_`"'”’\]✓]|\p{Extended_Pictographic}|\ufe0f)*/u;

const DONE =
  /^(?:(?:all|fully|100%|task|project|work|모두|작업) ){0,2}(?:done|completed?|finished|완료(?:됨|함|했습니다|되었습니다)?)/i;
const BLOCKED = /^(?:blocked|차단됨?|막힘|블록됨)/i;
const WORKING =
  /^(?:in[ _-]?progress|wip|working|ongoing|not (?:yet )?(?:done|started)|진행 ?중|작업 ?중|미완료)/i;

const REMARK = /^(?:[([:：,.;!–—]|-+\s|(?:(?:on|at|as of) )?\d{4}-\d\d)/i;
const REASON = /^(?:[([:：,.;!–—]|-+\s|(?:on|by|because|until|due to|waiting|pending|since|for)\b)/i;

/** "No failures" and "nothing left" hold a hedging word, but hedge nothing. */
const REASSURANCE = /\b(?:0|no|zero|nothing|none|without)(?: [\w-]+){1,2}/gi;
const HEDGES = [
  /\?|n't\b|^\W*(?:no|false|\d{1,2}%)(?:\W*$|,)/i,
  /\b(?:except|but|not|yet|still|almost|mostly|partly|partially|apart from|other than|so far|for now)\b/i,
  /\b(?:pending|remain(?:s|ing)?|left|next|to-?do|needs?|waiting|awaiting|blocked|wip|in[ _-]?progress)\b/i,
  /\b(?:\d+|some|tests?|are|is) (?:fails?|failing|failed|failures?)\b/i,
  /아님|아직|제외|남음|남았|미완|예정|진행 ?중/,
];
const FRACTION = /(?<![\d/])(\d+) ?(?:\/|of) ?(\d+)(?![\d/])/g;

/** What the value of a status line means. Gives undefined for words that are not plainly a status. */
export function meaningOf(value: string): Status | undefined {
  const written = value.slice(0, LONGEST_VALUE).trim();
  const decoration = DECORATION.exec(written)?.[0] ?? '';
  const words = written.slice(decoration.length).normalize();

  if (WORKING.test(words)) return IN_PROGRESS;
  if (RETRACTION.test(decoration)) return undefined;

  const reason = after(BLOCKED, words);
  if (reason !== undefined) return asBlocked(reason);

  const remark = after(DONE, words);
  if (remark === undefined || UNFINISHED_MARK.test(written)) return undefined;
  return remark === '' || (REMARK.test(remark) && !hedges(remark))
    ? { status: 'done', reason: '' }
    : undefined;
}

function after(keyword: RegExp, words: string): string | undefined {
  return keyword.test(words) ? words.replace(keyword, '').replace(CLOSERS, '') : undefined;
}

function hedges(remark: string): boolean {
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
  const reason = oneLine(written.slice(0, LONGEST_VALUE), LONGEST_REASON)
    .replace(/^[\s*:：,.;!–—-]+/, '')
    .replace(/[\s*]+$/, '')
    .replace(/^[([]([^()[\]]*)[)\]]\.?$/, '$1');

  // The quote that closes a quoted value has lost its partner along with the keyword.
  const last = reason.at(-1) ?? '';
  const isStray = /["'`]/.test(last) && reason.split(last).length % 2 === 0;
  return isStray ? reason.slice(0, -1) : reason;
}
