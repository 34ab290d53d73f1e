import { referencePages } from './pages.js';
import { schemaFiles } from './schemas.js';

/** By path, all that is generated from protocol/. */
export function generatedFiles(): Record<string, string> {
  return { ...referencePages(), ...schemaFiles() };
}
