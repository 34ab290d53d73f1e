import { pathToFileURL } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { SESSION_MARKER } from '../../port.js';
import type { VersionAdapter } from '../version-adapter.js';
import { OpencodeApi } from './api.js';
import { V1Connection } from './connection.js';

/** plugin.ts, as the build has bundled it. */
declare const OPENCODE_1_PLUGIN_GZIP: string;

export const OPENCODE_V1: VersionAdapter = {
  versions: '^1.19.0',
  sessionMarker: SESSION_MARKER,
  pluginSource: () => gunzipSync(Buffer.from(OPENCODE_1_PLUGIN_GZIP, 'base64')).toString(),
  pluginKey: 'plugin',
  pluginEntry: (file, options) => [pathToFileURL(file).href, options],
  credentials: (password) => ({ OPENCODE_SERVER_USERNAME: 'opencode', OPENCODE_SERVER_PASSWORD: password }),
  attachArguments: (url) => `attach ${url} --dir "$1" --session "$2"`,
  healthPath: '/global/health',
  connect: (process) => new V1Connection(new OpencodeApi(process)),
};
