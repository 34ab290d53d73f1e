// Tokenizes text for the full-text index, and builds its queries.

/** Scripts that join a word to its neighbours or to its endings. They are indexed as pairs of characters. */
const JOINED = '\\p{scx=Han}\\p{scx=Hangul}\\p{scx=Hiragana}\\p{scx=Katakana}\\p{scx=Thai}';
const PIECE = new RegExp(
  `(?<joined>(?:(?=[\\p{L}\\p{M}])[${JOINED}])+)|(?:(?![${JOINED}])[\\p{L}\\p{N}\\p{M}])+`,
  'gu',
);

const MOST_TERMS = 60;

/** A particle or the ending of a verb, after a stem of two syllables or more. */
const KOREAN_ENDING =
  /(?<=..)(?:[하해했할한합되됐된됩].*|에서는|에서|에게|으로|부터|까지|처럼|보다|입니다|이다|[은는이가을를의에와과도만로])$|(?<=.)[를는]$/u;

/** Words that say nothing of a topic: the grammar of a sentence, and what nearly every goal asks for. */
const COMMON = new Set(
  `a about after all also an and any are as at be been before but by can could did do does each for from had has have how i if in
   into is it its may me more must my no not now of on one only or our out please s should so some t than that the their them then
   there these they this those to too up us was we were what when where which while who why will with would you your
   add added adds build change changed code create created done file files finish finished fix fixed fixes implement implemented
   made make new run update updated use used uses work works write wrote
   그리고 그 이 저 및 또는 것 수 추가 수정 구현 작성 변경 완료 작업 파일 코드 주세요 해줘 하세요`.split(
    /\s+/,
  ),
);

const segmenter = new Intl.Segmenter('und', { granularity: 'word' });

function piecesOf(text: string): { text: string; isJoined: boolean }[] {
  return [...text.normalize('NFKC').toLowerCase().matchAll(PIECE)].map((match) => ({
    text: match[0],
    isJoined: match.groups?.joined !== undefined,
  }));
}

/** Each character with the next. The last stands alone, so that every one begins a token. */
function pairsOf(text: string): string[] {
  const characters = Array.from(text);
  return characters.map((character, index) => character + (characters[index + 1] ?? ''));
}

export function indexedForm(text: string): string {
  return piecesOf(text)
    .flatMap((piece) => (piece.isJoined ? pairsOf(piece.text) : piece.text))
    .join(' ');
}

function wordsOf(joined: string): string[] {
  if (/\p{sc=Hangul}/u.test(joined)) return [joined.replace(KOREAN_ENDING, '')];
  return [...segmenter.segment(joined)].map(({ segment }) => segment);
}

interface Term {
  query: string;
  isCommon: boolean;
}

function joinedTerm(word: string): Term {
  const pairs = pairsOf(word).slice(0, -1);
  // One character alone is mostly a particle.
  if (pairs.length === 0) return { query: `"${word}"*`, isCommon: true };
  return { query: `"${pairs.join(' ')}"`, isCommon: COMMON.has(word) };
}

/**
 * An FTS5 query for entries with any word of the text, or null if it has none. Only letters and digits reach it, in
 * quotes, so no text is syntax. Common words count only if there is no other and `fallBackToCommonWords` is set.
 */
export function queryFor(
  text: string,
  { fallBackToCommonWords }: { fallBackToCommonWords: boolean },
): string | null {
  const terms = piecesOf(text).flatMap((piece): Term[] =>
    piece.isJoined
      ? wordsOf(piece.text).map(joinedTerm)
      : [{ query: `"${piece.text}"`, isCommon: COMMON.has(piece.text) }],
  );
  const distinctive = terms.filter(({ isCommon }) => !isCommon);
  const queries = new Set(
    (distinctive.length === 0 && fallBackToCommonWords ? terms : distinctive).map(({ query }) => query),
  );
  return queries.size === 0 ? null : [...queries].slice(0, MOST_TERMS).join(' OR ');
}
