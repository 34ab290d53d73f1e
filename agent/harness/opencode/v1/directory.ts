import { attempt } from '../../../../platform/attempt.js';
import { HalError } from '../../../../protocol/errors.js';

/** opencode URL-decodes a path once too often, and would work in the wrong directory. */
export function requireUrlSafePath(directory: string): void {
  const misread = attempt(() => decodeURIComponent(directory)) ?? directory;
  if (misread === directory) return;
  throw new HalError(
    'bad_directory',
    `opencode would take the directory ${directory} for ${misread}.`,
    'Give the directory a name with no % in it.',
  );
}
