import { sha256 } from '../../../platform/hash.js';
import { HalError } from '../../../protocol/errors.js';
import { didYouMean } from '../../../protocol/text.js';

/** opencode deduplicates by id, so ids derived from a key make a resend harmless. */
export function idFromKey(prefix: 'ses' | 'msg' | 'prt', key: string): string {
  return `${prefix}_hal${sha256(key, 23)}`;
}

/** Splits at the first slash, as a model's name may hold more. */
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
