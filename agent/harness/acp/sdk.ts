import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gunzipSync } from 'node:zlib';
import type * as acp from '@agentclientprotocol/sdk/unstable';
import { writeDurably } from '../../../platform/files.js';

export type Sdk = Pick<typeof acp, 'client' | 'ndJsonStream'>;

/** The protocol's SDK, as the build has bundled it. Its unstable entry is the one that keeps a turn's tokens. */
declare const ACP_SDK_GZIP: string;

let loaded: Promise<Sdk> | undefined;

/** Its schemas take megabytes, which a node with no ACP agent should not pay for. */
export function loadSdk(folder: string): Promise<Sdk> {
  if (!loaded) {
    const file = join(folder, 'sdk.mjs');
    writeDurably(file, gunzipSync(Buffer.from(ACP_SDK_GZIP, 'base64')));
    loaded = import(pathToFileURL(file).href);
  }
  return loaded;
}
