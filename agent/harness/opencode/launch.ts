import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { parse, type ParseError } from 'jsonc-parser';
import * as z from 'zod';
import { writeAtomically } from '../../../platform/files.js';
import { sha256 } from '../../../platform/hash.js';
import { freePort, LOOPBACK, requirePort } from '../../../platform/ports.js';
import type { Launch } from '../../../platform/server-process.js';
import { shellQuote } from '../../../platform/shell.js';
import { HalError } from '../../../protocol/errors.js';
import { offerOf, TOOLS } from '../../../protocol/tools.js';
import { AnchorFolder } from '../anchor-folder.js';
import { chooseOpencode } from './binary.js';
import type { VersionAdapter } from './version-adapter.js';

export interface OpencodeSettings {
  name: string;
  folder: string;
  /** Where Hal's plugin finds the agent. */
  endpointFile: string;
  binary: string | null;
  port: number | null;
  env: NodeJS.ProcessEnv;
}

export const ServerDetails = z.object({
  url: z.string(),
  password: z.string(),
  version: z.string(),
  fingerprint: z.string(),
});
export type ServerDetails = z.infer<typeof ServerDetails>;

/** Variables that differ from one start of the agent to the next, and mean nothing to opencode. */
const IGNORED_VARIABLES =
  /^(_|SHLVL|PWD|OLDPWD|HAL_.*|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_.*|NODE_CHANNEL_.*|SSH_.*)$/;

/** A server that was started with other settings, such as an old API key, is replaced and not taken over. */
export function fingerprintOf({ binary, port, env }: OpencodeSettings, adapter: VersionAdapter): string {
  const variables = Object.keys(env).filter((name) => !IGNORED_VARIABLES.test(name));
  const settings = [
    binary,
    port,
    adapter.pluginSource(),
    TOOLS.map(offerOf),
    variables.toSorted().map((name) => [name, env[name]]),
  ];
  return sha256(JSON.stringify(settings));
}

/** The script holds the server's password, so that the attach command need not. */
export function attachScriptOf({ folder }: OpencodeSettings): string {
  return join(folder, 'attach');
}

export async function planLaunch(settings: OpencodeSettings): Promise<Launch<ServerDetails>> {
  const { name, folder, endpointFile, env } = settings;
  const { command, version, adapter } = await chooseOpencode(settings.binary, env);
  const port = await (settings.port === null ? freePort() : requirePort(settings.port, 'opencode_port'));
  const url = `http://${LOOPBACK}:${port}`;
  const password = randomBytes(24).toString('hex');
  const credentials = adapter.credentials(password);

  const pluginFile = join(folder, 'plugin', 'index.mjs');
  writeAtomically(pluginFile, adapter.pluginSource());
  const options = {
    harness: name,
    endpointFile,
    anchorFolder: new AnchorFolder(folder).path,
    tools: TOOLS.map(offerOf),
  };
  const config = withPlugin(
    env.OPENCODE_CONFIG_CONTENT,
    adapter.pluginKey,
    adapter.pluginEntry(pluginFile, options),
  );

  const variables = Object.entries(credentials).map((pair) => pair.join('='));
  // It runs with a person's own proxy variables.
  const direct = ['no_proxy', 'NO_PROXY'].map((variable) => `${variable}="${LOOPBACK},$${variable}"`);
  const attach = [...variables, ...direct, 'exec', shellQuote(command), adapter.attachArguments(url)].join(
    ' ',
  );
  writeAtomically(attachScriptOf(settings), `#!/bin/sh\n${attach}\n`, 0o700);

  return {
    command,
    args: ['serve', '--hostname', LOOPBACK, '--port', String(port)],
    env: { ...env, ...credentials, OPENCODE_CONFIG_CONTENT: config },
    details: { url, password, version, fingerprint: fingerprintOf(settings, adapter) },
    // A request that is sent before this line can hang.
    isReady: (output) => output.includes('listening on'),
  };
}

/** Adds Hal's plugin to the user's own settings, which stay in effect. */
export function withPlugin(inherited: string | undefined, key: string, plugin: unknown): string {
  const errors: ParseError[] = [];
  const config = z
    .looseObject({})
    .safeParse(parse(inherited?.trim() || '{}', errors, { allowTrailingComma: true }));
  const plugins = z.array(z.unknown()).safeParse(config.data?.[key] ?? []);
  if (!config.success || !plugins.success || errors.length > 0) {
    throw new HalError(
      'harness_failed',
      'OPENCODE_CONFIG_CONTENT is not a JSON object.',
      'Correct or unset it.',
    );
  }
  return JSON.stringify({ ...config.data, [key]: [...plugins.data, plugin] });
}
