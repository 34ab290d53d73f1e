import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gunzipSync } from 'node:zlib';
import type * as acp from '@agentclientprotocol/sdk/unstable';
import { writeAtomically } from '../../../platform/files.js';

export type Sdk = Pick<typeof acp, 'client' | 'ndJsonStream'>;

/** The bundled ACP SDK, from its unstable entry point: only that one keeps a turn's token counts. */
declare const ACP_SDK_GZIP: string;

let loaded: Promise<Sdk> | undefined;

/** Loaded on demand, as its schemas take megabytes of memory. */
export function loadSdk(folder: string): Promise<Sdk> {
  if (!loaded) {
    const file = join(folder, 'sdk.mjs');
    writeAtomically(file, gunzipSync(Buffer.from(ACP_SDK_GZIP, 'base64')));
    loaded = import(pathToFileURL(file).href);
  }
  return loaded;
}
