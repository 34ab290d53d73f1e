import { join } from 'node:path';
import { createTwoFilesPatch } from 'diff';
import { readTextIfPresent } from '../../../platform/files.js';
import { isInside, resolveRealPath } from '../../../platform/paths.js';
import { AGENT_MD } from '../../../protocol/environment/names.js';
import type { AgentMdFile } from '../../../protocol/environment/operations.js';
import { shorten } from '../../../protocol/text.js';
import { hashOf } from './managed-checkout.js';

const MAX_CHARACTERS = 100_000;

/** Ignores a symlink out of the project, whose target would be shown to the model and every viewer. */
export function readAgentMd(directory: string): string | null {
  try {
    const path = resolveRealPath(join(directory, AGENT_MD));
    const isOwn = isInside(directory, path) && !isInside(join(directory, '.git'), path);
    const text = isOwn ? readTextIfPresent(path) : undefined;
    return text === undefined ? null : shorten(text, MAX_CHARACTERS);
  } catch {
    return null;
  }
}

export function compareAgentMd(directory: string, rendered: string): AgentMdFile {
  const content = readAgentMd(directory);
  if (content !== null && hashOf(content) === hashOf(rendered)) return { content, patch: '' };

  const options = { stripTrailingCr: true };
  const patch = createTwoFilesPatch(
    `template/${AGENT_MD}`,
    AGENT_MD,
    rendered,
    content ?? '',
    undefined,
    undefined,
    options,
  );
  return { content, patch: patch.replace(/^=+\n/, '') };
}
