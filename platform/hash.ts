import { type BinaryLike, createHash } from 'node:crypto';

/** In hex, cut to `length` characters if that is given. */
export function sha256(content: BinaryLike, length?: number): string {
  return createHash('sha256').update(content).digest('hex').slice(0, length);
}
