import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { isExecutable } from '../platform/files.js';
import { cacheFolder } from '../platform/paths.js';
import { offlineEnv } from './model/index.js';

/** All that is taken from the user's environment besides PATH. The certificates are for installing Temporal. */
const INHERITED = ['TEMPORAL_CLI', 'LANG', 'TZ', 'SSL_CERT_FILE', 'SSL_CERT_DIR', 'NODE_EXTRA_CA_CERTS'];

const GIT_SETTINGS = {
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'Scripted model',
  GIT_AUTHOR_EMAIL: 'demo@localhost',
  GIT_COMMITTER_NAME: 'Scripted model',
  GIT_COMMITTER_EMAIL: 'demo@localhost',
};

/** The whole environment of the demo's programs. It holds no key, and every folder in it is under `root`. */
export function demoEnvironment(place: {
  root: string;
  halHome: string;
  modelUrl: string;
}): NodeJS.ProcessEnv {
  const { root, halHome, modelUrl } = place;
  const [temporary, programs] = [join(root, 'tmp'), join(root, 'bin')];
  mkdirSync(temporary);
  // A version manager's `node` looks for its settings in HOME, which is about to change.
  link(process.execPath, join(programs, 'node'));

  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.includes(name))),
    ...offlineEnv({ home: join(root, 'home'), modelUrl }),
    ...GIT_SETTINGS,
    PATH: [programs, process.env.PATH].filter(Boolean).join(delimiter),
    TMPDIR: temporary,
    HAL_HOME: halHome,
  };
}

/** Saves a download. Only the programs are linked, not their folders, so the user's cache is never written to. */
export function lendTemporalCli(halHome: string): void {
  const cache = cacheFolder();
  for (const version of existsSync(cache) ? readdirSync(cache) : []) {
    const program = join(cache, version, 'temporal');
    if (isExecutable(program)) link(program, join(halHome, 'cache', version, 'temporal'));
  }
}

function link(target: string, path: string): void {
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path);
}
