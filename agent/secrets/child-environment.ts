import { delimiter } from 'node:path';
import { withDirectLoopback } from '../../platform/proxy/rules.js';

const HAL_CREDENTIALS = new Set(['HAL_TOKEN', 'HAL_URL']);
const NPM_FOLDER = /(node_modules\/\.bin|node-gyp-bin)$/;
const NPM_VARIABLE = /^(INIT_CWD|npm_(package_.*|lifecycle_.*|command|config_(local_)?prefix))$/;

/** Shorter tokens turn up inside unrelated values by chance. */
const MIN_TOKEN_LENGTH = 16;

/** The environment for sessions and jobs: the agent's own, without any variable that holds its token. */
export function childEnvironment(inherited: NodeJS.ProcessEnv, token: string): NodeJS.ProcessEnv {
  const holdsToken = (value: string): boolean =>
    token.length >= MIN_TOKEN_LENGTH ? value.includes(token) : value === token;

  return Object.fromEntries(
    Object.entries(withDirectLoopback(withoutNpmStart(inherited))).filter(
      ([name, value = '']) => !HAL_CREDENTIALS.has(name) && !holdsToken(value),
    ),
  );
}

/** `npm start` puts Hal's own tools on PATH. A project's build must not pass because it found them. */
function withoutNpmStart(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (env.npm_package_name !== 'hal-o-swarm') return env;

  const folders = (env.PATH ?? '').split(delimiter).filter((folder) => !NPM_FOLDER.test(folder));
  const variables = Object.entries(env).filter(([name]) => !NPM_VARIABLE.test(name));
  return { ...Object.fromEntries(variables), PATH: folders.join(delimiter) };
}

export function replaceEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  for (const name of Object.keys(process.env)) if (!(name in env)) delete process.env[name];
  Object.assign(process.env, env);
  return env;
}
