import { resolve } from 'node:path';
import { packageFile } from './paths.js';
import { shellLine, shellQuote } from './shell.js';

/** How to call halctl from any directory, without PATH, so that it finds the login that `up` saved. */
export function halctlCommand(env: NodeJS.ProcessEnv): string {
  const home = ['HAL_HOME', 'XDG_CONFIG_HOME'].find((name) => env[name]);
  const settings = [
    ...(home ? [`${home}=${shellQuote(resolve(env[home] ?? ''))}`] : []),
    // These would win over the saved login.
    ...['HAL_URL', 'HAL_TOKEN'].filter((name) => env[name]).map((name) => `${name}=`),
  ];
  return [...settings, shellLine([process.execPath, packageFile('dist/halctl.js')])].join(' ');
}
