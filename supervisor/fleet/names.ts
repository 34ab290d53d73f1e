import { HalError } from '../../protocol/errors.js';
import { didYouMean } from '../../protocol/text.js';

/** Finds a name as people type it: exactly, else in any letter case if that leaves one. */
export function matchName(typed: string, known: string[]): string | undefined {
  if (known.includes(typed)) return typed;

  const fold = (name: string): string => name.normalize('NFC').toLowerCase();
  const matches = [...new Set(known)].filter((name) => fold(name) === fold(typed));
  if (matches.length > 1)
    throw new HalError('ambiguous_target', `"${typed}" could be ${matches.join(' or ')}.`);
  return matches[0];
}

export function requireProject(typed: string, known: string[]): string {
  const project = matchName(typed, known);
  if (project !== undefined) return project;

  const hint =
    known.length === 0 ? 'Add one with `halctl up <directory>`, or to the config of an agent.' : undefined;
  throw new HalError(
    'unknown_project',
    `No node has a project "${typed}".`,
    didYouMean(typed, known) ?? hint,
  );
}
