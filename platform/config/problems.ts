import { HalError } from '../../protocol/errors.js';

export type KeyPath = readonly PropertyKey[];

export interface Problem {
  path: KeyPath;
  /** The rest of a sentence that starts with the key. It never quotes a value that may be a secret. */
  complaint: string;
  /** Given only for a key that was left out of the values, as its path cannot tell its line. */
  line?: number;
}

/** Writes a path as people would look it up: `projects[0].name`, or `projects["my app"].goal`. */
export function formatKey(path: KeyPath): string {
  const parts = path.map((part) => {
    if (typeof part !== 'string') return `[${String(part)}]`;
    return /^[\p{L}\p{N}_$-]+$/u.test(part) ? `.${part}` : `[${JSON.stringify(part)}]`;
  });
  return parts.join('').replace(/^\./, '');
}

/** Leaves out the later problems of a value that has one already: they only follow from it. */
export function withoutConsequences(causes: Problem[], later: Problem[]): Problem[] {
  const ofValues = causes.filter(({ line }) => line === undefined);
  const explained = new Set(ofValues.map(({ path }) => formatKey(path)));
  return [...causes, ...later.filter(({ path }) => !explained.has(formatKey(path)))];
}

export function badConfig(lines: string[], hint?: string): HalError {
  return new HalError('bad_config', [...new Set(lines)].join('\n'), hint);
}
