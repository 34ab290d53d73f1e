#!/usr/bin/env node
import { hostname } from 'node:os';
import { dirname, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import {
  findConfigFile,
  loadDataFolder,
  loadLocalSupervisorConfig,
  loadSupervisorConfig,
} from '../platform/config/index.js';
import { runDaemon, notifyLauncher } from '../platform/daemon.js';
import { lockDataFolder } from '../platform/lock.js';
import { createLogger } from '../platform/log.js';
import { stateFolder } from '../platform/paths.js';
import { freePort, LOOPBACK } from '../platform/ports.js';
import { useProxyForFetch } from '../platform/proxy/dispatcher.js';
import { VERSION } from '../platform/version.js';
import { revealsSecret, secretsOf } from '../protocol/config/secrets.js';
import type { LocalSupervisorConfig, SupervisorConfig } from '../protocol/config/supervisor.js';
import { port as Port } from '../protocol/config/values.js';
import { HalError } from '../protocol/errors.js';
import { linkAddress, localToken, lockAcrossContainers, openOwnCertificate } from './core/index.js';
import { restoreInto } from './ops/index.js';
import { runSupervisor } from './supervisor.js';

const HELP = `Keeps coding agents at work on all the nodes that connect to it.

Usage:
  hal-supervisor [--config FILE]

  --config FILE  Default: ./supervisor.config.json, then /etc/hal-o-swarm/supervisor.config.json
  --port N       In place of server.port
  --local        As \`halctl up\` runs it: on loopback, on free ports, and with no need of a config
  --restore FILE Put a backup in the data folder, and exit. With --force, also where a database is
  --version, --help

SIGHUP makes it read its config again.`;

// On a machine with much memory, V8 would let each heap grow fourfold between its collections.
setFlagsFromString('--heap-growing-percent=70');

function parsePort(written: string): number {
  const parsed = Port.safeParse(written);
  if (parsed.success) return parsed.data;
  throw new HalError('bad_config', `--port "${written}" is not a port.`, 'Give a number from 1 to 65535.');
}

function takeDataFolder(configured: string | null): string {
  const folder = configured ?? stateFolder('supervisor');
  lockDataFolder(folder, 'hal-supervisor');
  lockAcrossContainers(folder);
  return folder;
}

async function main(stopping: AbortSignal): Promise<void> {
  const { values: flags } = parseArgs({
    options: {
      config: { type: 'string' },
      port: { type: 'string' },
      local: { type: 'boolean', default: false },
      restore: { type: 'string' },
      force: { type: 'boolean', default: false },
      version: { type: 'boolean' },
      help: { type: 'boolean', short: 'h' },
    },
  });
  if (flags.help || flags.version) return console.log(flags.help ? HELP : VERSION);

  const file = flags.local ? flags.config : findConfigFile('supervisor', flags.config);
  if (flags.restore !== undefined) {
    const folder = takeDataFolder(file === undefined ? null : loadDataFolder(file));
    return console.log(JSON.stringify(await restoreInto(folder, flags.restore, flags.force)));
  }

  const load = (): LocalSupervisorConfig =>
    flags.local || file === undefined ? loadLocalSupervisorConfig(file) : loadSupervisorConfig(file);
  const loaded = load();
  const port = flags.port === undefined ? undefined : parsePort(flags.port);
  const dataFolder = takeDataFolder(loaded.data_dir);

  const overrides = flags.local
    ? { host: LOOPBACK, port: await freePort(port ?? loaded.server.port), tls: null }
    : port !== undefined && { port };
  const ownCertificate = await openOwnCertificate({ ...loaded.server, ...overrides }, dataFolder);
  const complete = ({ server, ...sections }: LocalSupervisorConfig): SupervisorConfig => ({
    ...sections,
    server: {
      ...server,
      ...overrides,
      public_url:
        server.public_url && linkAddress(server.public_url, { ...server, ...overrides }, ownCertificate),
      auth_token: server.auth_token ?? localToken(dataFolder),
    },
  });
  const config = complete(loaded);

  const secrets = secretsOf(config);
  const log = createLogger('hal-supervisor', secrets);
  const onReady = (addresses: { url: string; temporalUrl: string | null }): void => {
    log.info(addresses, `Listening on ${addresses.url}.`);
    if (ownCertificate)
      log.info(
        `From another machine: halctl login ${hostname()}:${config.server.port} --pin ${ownCertificate.pin}`,
      );
    const secretVariables = Object.entries(process.env)
      .filter(([, value = '']) => secrets.some((secret) => revealsSecret(value, secret)))
      .map(([name]) => name);
    notifyLauncher({
      type: 'supervisor.ready',
      token: config.server.auth_token,
      secretVariables,
      ...addresses,
    });
  };
  const readConfig = (): SupervisorConfig => complete(load());
  const configFolder = file === undefined ? undefined : dirname(resolve(file));
  await useProxyForFetch();
  await runSupervisor(
    { config, readConfig, configFolder, dataFolder, ownCertificate, anyPort: flags.local, log, onReady },
    stopping,
  );
}

await runDaemon('hal-supervisor', main, { ignoresSighup: true });
