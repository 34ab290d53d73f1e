import { pathToFileURL } from 'node:url';
import { SESSION_MARK } from '../../port.js';
import type { Generation } from '../generation.js';
import { OpencodeApi } from './api.js';
import { FirstConnection } from './connection.js';

/** plugin.ts, as the build has bundled it. */
declare const OPENCODE_1_PLUGIN_SOURCE: string;

export const FIRST: Generation = {
  versions: '^1.19.0',
  sessionMark: SESSION_MARK,
  pluginSource: () => OPENCODE_1_PLUGIN_SOURCE,
  pluginKey: 'plugin',
  pluginEntry: (file, options) => [pathToFileURL(file).href, options],
  credentials: (password) => ({ OPENCODE_SERVER_USERNAME: 'opencode', OPENCODE_SERVER_PASSWORD: password }),
  attachArguments: (url) => `attach ${url} --dir "$1" --session "$2"`,
  healthPath: '/global/health',
  connect: (process) => new FirstConnection(new OpencodeApi(process)),
};
