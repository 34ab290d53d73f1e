import { HalError } from '../../protocol/errors.js';

export type KeyPath = readonly PropertyKey[];

export interface Problem {
  path: KeyPath;
  /** The rest of a sentence that starts with the key. It never quotes a value that may be a secret. */
  complaint: string;
  /** Set only for a key that was dropped from the values, such as a duplicate, whose line cannot be found by path. */
  line?: number;
}

/** Formats a path as `projects[0].name` or `projects["my app"].goal`. */
export function formatKey(path: KeyPath): string {
  const parts = path.map((part) => {
    if (typeof part !== 'string') return `[${String(part)}]`;
    return /^[\p{L}\p{N}_$-]+$/u.test(part) ? `.${part}` : `[${JSON.stringify(part)}]`;
  });
  return parts.join('').replace(/^\./, '');
}

/** Appends `later` to `earlier`, skipping keys that already have a problem: further ones only follow from it. */
export function mergeProblems(earlier: Problem[], later: Problem[]): Problem[] {
  const valueProblems = earlier.filter(({ line }) => line === undefined);
  const reportedKeys = new Set(valueProblems.map(({ path }) => formatKey(path)));
  return [...earlier, ...later.filter(({ path }) => !reportedKeys.has(formatKey(path)))];
}

export function badConfig(lines: string[], hint?: string): HalError {
  return new HalError('bad_config', [...new Set(lines)].join('\n'), hint);
}
