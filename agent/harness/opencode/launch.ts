import { createHash, randomBytes } from 'node:crypto';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parse, type ParseError } from 'jsonc-parser';
import * as z from 'zod';
import { writeDurably } from '../../../platform/files.js';
import { freePort, LOOPBACK, requirePort } from '../../../platform/ports.js';
import type { Launch } from '../../../platform/server-process.js';
import { shellQuote } from '../../../platform/shell.js';
import { HalError } from '../../../protocol/errors.js';
import { offerOf, TOOLS } from '../../../protocol/tools.js';
import { chooseOpencode } from './binary.js';

/** plugin/main.ts, as the build has bundled it. */
declare const OPENCODE_PLUGIN_SOURCE: string;

export interface OpencodeSettings {
  folder: string;
  /** Where Hal's plugin finds the agent. */
  endpointFile: string;
  binary: string | null;
  port: number | null;
  env: NodeJS.ProcessEnv;
}

export const ServerDetails = z.object({ url: z.string(), password: z.string(), fingerprint: z.string() });
export type ServerDetails = z.infer<typeof ServerDetails>;

/** Variables that differ from one start of the agent to the next, and mean nothing to opencode. */
const INCIDENTAL =
  /^(_|SHLVL|PWD|OLDPWD|HAL_.*|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_.*|NODE_CHANNEL_.*|SSH_.*)$/;

/** A server that was started with other settings, such as an old API key, is replaced and not taken over. */
export function fingerprintOf({ binary, port, env }: OpencodeSettings): string {
  const variables = Object.keys(env).filter((name) => !INCIDENTAL.test(name));
  const settings = [
    binary,
    port,
    OPENCODE_PLUGIN_SOURCE,
    TOOLS.map(offerOf),
    variables.toSorted().map((name) => [name, env[name]]),
  ];
  return createHash('sha256').update(JSON.stringify(settings)).digest('hex');
}

export function anchorFolderOf({ folder }: OpencodeSettings): string {
  return join(folder, 'anchors');
}

/** It holds the server's password, which so never leaves the node. */
export function attachScriptOf({ folder }: OpencodeSettings): string {
  return join(folder, 'attach');
}

export async function planLaunch(settings: OpencodeSettings): Promise<Launch<ServerDetails>> {
  const command = await chooseOpencode(settings.binary, settings.env);
  const port = await (settings.port === null ? freePort() : requirePort(settings.port, 'opencode_port'));
  const password = randomBytes(24).toString('hex');

  const pluginFile = join(settings.folder, 'plugin.mjs');
  writeDurably(pluginFile, OPENCODE_PLUGIN_SOURCE);

  const url = `http://${LOOPBACK}:${port}`;
  const attach = `OPENCODE_SERVER_USERNAME=opencode OPENCODE_SERVER_PASSWORD=${password} exec ${shellQuote(command)} attach ${url} "$@"`;
  writeDurably(attachScriptOf(settings), `#!/bin/sh\n${attach}\n`);
  chmodSync(attachScriptOf(settings), 0o700);

  return {
    command,
    args: ['serve', '--hostname', LOOPBACK, '--port', String(port)],
    env: {
      ...settings.env,
      OPENCODE_SERVER_USERNAME: 'opencode',
      OPENCODE_SERVER_PASSWORD: password,
      OPENCODE_CONFIG_CONTENT: withPlugin(settings.env.OPENCODE_CONFIG_CONTENT, [
        pathToFileURL(pluginFile).href,
        {
          endpointFile: settings.endpointFile,
          anchorFolder: anchorFolderOf(settings),
          tools: TOOLS.map(offerOf),
        },
      ]),
    },
    details: { url, password, fingerprint: fingerprintOf(settings) },
    // A request that is sent before this line can hang.
    isReady: (output) => output.includes('listening on'),
  };
}

const InheritedConfig = z.looseObject({ plugin: z.array(z.unknown()).default([]) });

/** Adds Hal's plugin to the user's own settings, which stay in effect. */
export function withPlugin(inherited: string | undefined, plugin: unknown): string {
  const errors: ParseError[] = [];
  const config = InheritedConfig.safeParse(
    parse(inherited?.trim() || '{}', errors, { allowTrailingComma: true }),
  );
  if (!config.success || errors.length > 0) {
    throw new HalError(
      'harness_failed',
      'OPENCODE_CONFIG_CONTENT is not a JSON object.',
      'Correct or unset it.',
    );
  }
  return JSON.stringify({ ...config.data, plugin: [...config.data.plugin, plugin] });
}
