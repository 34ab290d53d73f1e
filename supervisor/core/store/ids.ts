import { randomInt } from 'node:crypto';

/** Without the characters that are easily misread. */
const ALPHABET = '23456789abcdefghjkmnpqrstuvwxyz';
const LENGTH = 6;

/** An id that is short enough to type. Its first letter tells its kind. */
export function newId(kind: string, isTaken: (id: string) => boolean): string {
  const id = kind + Array.from({ length: LENGTH }, () => ALPHABET[randomInt(ALPHABET.length)]).join('');
  return isTaken(id) ? newId(kind, isTaken) : id;
}
