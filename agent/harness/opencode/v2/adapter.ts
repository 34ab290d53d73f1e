import { dirname } from 'node:path';
import { gunzipSync } from 'node:zlib';
import type { VersionAdapter } from '../version-adapter.js';
import { OpencodeApi } from './api.js';
import { V2Connection } from './connection.js';

/** plugin.ts, as the build has bundled it. */
declare const OPENCODE_2_PLUGIN_GZIP: string;

export const OPENCODE_V2: VersionAdapter = {
  versions: '^2.2.0',
  // opencode's own variable, as the shell hook is not given the session's id.
  sessionMarker: 'OPENCODE_SESSION_ID',
  pluginSource: () => gunzipSync(Buffer.from(OPENCODE_2_PLUGIN_GZIP, 'base64')).toString(),
  pluginKey: 'plugins',
  pluginEntry: (file, options) => ({ package: dirname(file), options }),
  credentials: (password) => ({ OPENCODE_PASSWORD: password }),
  attachArguments: (url) => `--server ${url} --session "$2" "$1"`,
  healthPath: '/api/info',
  connect: (process) => new V2Connection(new OpencodeApi(process)),
};
