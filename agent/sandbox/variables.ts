// The variables that a sandbox takes from its processes, and those that it gives them.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { shellQuote } from '../../platform/shell.js';
import { isSecretName } from '../secrets/names.js';
import { HELD_PATH_VARIABLE } from './files.js';
import { PNPM_STORE } from './known-paths.js';
import { type Host, locate } from './policy.js';

/** Hal adds these to a harness's. The config may hold a provider's key. */
const OF_HARNESSES = ['OPENCODE_SERVER_PASSWORD', 'OPENCODE_PASSWORD', 'OPENCODE_CONFIG_CONTENT'];
/** Secrets that their names do not give away, and the addresses of services that the sandbox hides. */
const ALSO_WITHHELD =
  /^(AWS_ACCESS_KEY_ID|ANTHROPIC_CUSTOM_HEADERS|OPENCODE_AUTH_CONTENT|SSH_AUTH_SOCK|DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR|XAUTHORITY)$/;

export function withheldNames(environments: NodeJS.ProcessEnv[], passed: string[]): string[] {
  const names = environments
    .flatMap((env) => Object.keys(env))
    .filter((name) => /^[A-Za-z_]\w*$/.test(name) && (isSecretName(name) || ALSO_WITHHELD.test(name)));
  return [...new Set([...names.filter((name) => !passed.includes(name)), ...OF_HARNESSES])];
}

export interface VariableChanges {
  withheld: string[];
  added: Record<string, string>;
  gitConfig: Record<string, string>;
}

/** Lines of shell. git's settings are numbered, and go after those that the environment has. */
export function applyingLines({ withheld, added, gitConfig }: VariableChanges): string[] {
  const assignments = Object.entries(added).map(([name, value]) => `${name}=${shellQuote(value)}`);
  const settings = Object.entries(gitConfig).map(
    ([key, value]) =>
      `export "GIT_CONFIG_KEY_$((hal_n))"=${shellQuote(key)} "GIT_CONFIG_VALUE_$((hal_n))"=${shellQuote(value)}; hal_n=$((hal_n + 1))`,
  );
  return [
    `PATH=\${${HELD_PATH_VARIABLE}:-$PATH}`,
    `unset ${[HELD_PATH_VARIABLE, ...withheld].join(' ')}`,
    ...(assignments.length > 0 ? [`export ${assignments.join(' ')}`] : []),
    'hal_n=${GIT_CONFIG_COUNT:-0}',
    ...settings,
    'export GIT_CONFIG_COUNT=$hal_n',
  ];
}

export function proxyVariables(port: number): Record<string, string> {
  const [url, direct] = [`http://127.0.0.1:${port}`, 'localhost,127.0.0.1,::1'];
  const lowerCase = { http_proxy: url, https_proxy: url, all_proxy: url, no_proxy: direct };
  const upperCase = Object.entries(lowerCase).map(([name, value]) => [name.toUpperCase(), value]);
  return { ...lowerCase, ...Object.fromEntries(upperCase), NODE_USE_ENV_PROXY: '1' };
}

/** pnpm would make a store in the workspace, as it cannot link to its own across two mounts. */
export function pnpmVariables(directory: string, { environments: [env = {}] }: Host): Record<string, string> {
  const store = existsSync(join(directory, 'pnpm-lock.yaml')) && locate([PNPM_STORE], [env]).at(-1);
  return store ? { npm_config_store_dir: store, pnpm_config_store_dir: store } : {};
}
