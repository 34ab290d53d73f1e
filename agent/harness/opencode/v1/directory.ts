import { HalError } from '../../../../protocol/errors.js';

/** opencode URL-decodes a path once too often, and would work in the wrong directory. */
export function requireUrlSafePath(directory: string): void {
  const misread = decodedOnceMore(directory);
  if (misread === directory) return;
  throw new HalError(
    'bad_directory',
    `opencode would take the directory ${directory} for ${misread}.`,
    'Give the directory a name with no % in it.',
  );
}

function decodedOnceMore(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
