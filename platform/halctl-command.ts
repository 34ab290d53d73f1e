import { resolve } from 'node:path';
import { packageFile } from './paths.js';
import { shellLine, shellQuote } from './shell.js';

/** A shell command that runs halctl from any directory, without PATH, and uses the login that `up` saved. */
export function halctlCommand(env: NodeJS.ProcessEnv): string {
  const home = ['HAL_HOME', 'XDG_CONFIG_HOME'].find((name) => env[name]);
  const settings = [
    ...(home ? [`${home}=${shellQuote(resolve(env[home] ?? ''))}`] : []),
    // Blanked, because they would override the saved login.
    ...['HAL_URL', 'HAL_TOKEN', 'HAL_PIN'].filter((name) => env[name]).map((name) => `${name}=`),
  ];
  return [...settings, shellLine([process.execPath, packageFile('dist/halctl.js')])].join(' ');
}
