import { join } from 'node:path';
import { writeAtomically } from '../../platform/files.js';
import { AnchorFiles } from './plugin-runtime/anchors.js';

/** Writes the anchor files that a harness's plugin reads. */
export class AnchorFolder {
  readonly path: string;

  constructor(harnessFolder: string) {
    this.path = join(harnessFolder, 'anchors');
  }

  of(sessionId: string): AnchorFiles {
    return new AnchorFiles(this.path, sessionId);
  }

  put(sessionId: string, anchors: string): void {
    writeAtomically(this.of(sessionId).latest, anchors);
  }
}
