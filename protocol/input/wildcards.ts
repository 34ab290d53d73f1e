/** `*` matches any text. There is no backtracking, so no input from a model can make it slow. */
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

/** Whether some text matches both patterns. If both have a `*`, only their prefixes and suffixes can conflict. */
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

/** A pattern that names a folder also matches everything below it, and `**` also matches zero folders. */
export function coversPath(written: string, path: string): boolean {
  const pattern = written.replace(/^\.?\/|\/$/g, '');
  if (pattern === '.' || pattern === '') return true;
  return [pattern, pattern.replaceAll('**/', '')].some(
    (form) => matchesWildcards(form, path) || matchesWildcards(`${form}/*`, path),
  );
}
