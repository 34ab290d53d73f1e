import { createHash } from 'node:crypto';
import { HalError } from '../../../protocol/errors.js';
import { didYouMean } from '../../../protocol/text.js';

/** opencode keeps one copy of what has the same id, so ids that derive from a key make a resend harmless. */
export function idFromKey(prefix: 'ses' | 'msg' | 'prt', key: string): string {
  return `${prefix}_hal${createHash('sha256').update(key).digest('hex').slice(0, 23)}`;
}

/** A model's own name may hold slashes, so only the first one divides. */
export function splitModel(model: string): { providerID: string; modelID: string } {
  const slash = model.indexOf('/');
  return { providerID: model.slice(0, slash), modelID: model.slice(slash + 1) };
}

export function unknownModel(model: string, known: string[]): HalError {
  return new HalError(
    'unknown_model',
    `opencode on this node has no model "${model}".`,
    didYouMean(model, known),
  );
}
