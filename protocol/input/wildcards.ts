/** `*` stands for any text. Matching from left to right takes linear time, whatever a model writes. */
export function matchesWildcards(pattern: string, text: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;

  let position = first.length;
  for (const piece of rest) {
    const found = text.indexOf(piece, position);
    if (found === -1) return false;
    position = found + piece.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
}

/** Whether some text matches both. What lies between two patterns' first and last `*` can always be supplied. */
export function wildcardsOverlap(one: string, other: string): boolean {
  if (!one.includes('*')) return matchesWildcards(other, one);
  if (!other.includes('*')) return matchesWildcards(one, other);

  const [head, otherHead] = [one.replace(/\*.*/s, ''), other.replace(/\*.*/s, '')];
  const [tail, otherTail] = [one.replace(/.*\*/s, ''), other.replace(/.*\*/s, '')];
  return (
    (head.startsWith(otherHead) || otherHead.startsWith(head)) &&
    (tail.endsWith(otherTail) || otherTail.endsWith(tail))
  );
}

/** A pattern that names a folder takes in all below it, and a leading `**` also stands for no folder. */
export function coversPath(written: string, path: string): boolean {
  const pattern = written.replace(/^\.?\/|\/$/g, '');
  if (pattern === '.' || pattern === '') return true;
  return [pattern, pattern.replaceAll('**/', '')].some(
    (form) => matchesWildcards(form, path) || matchesWildcards(`${form}/*`, path),
  );
}
