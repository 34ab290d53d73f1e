#!/usr/bin/env node
import { parseArgs } from 'node:util';
import { findConfigFile, loadLocalSupervisorConfig, loadSupervisorConfig } from '../platform/config/index.js';
import { runDaemon, tellLauncher } from '../platform/daemon.js';
import { lockDataFolder } from '../platform/lock.js';
import { createLogger } from '../platform/log.js';
import { stateFolder } from '../platform/paths.js';
import { freePort, LOOPBACK } from '../platform/ports.js';
import { VERSION } from '../platform/version.js';
import { port as Port } from '../protocol/config/values.js';
import { HalError } from '../protocol/errors.js';
import { localToken } from './access/index.js';
import { runSupervisor } from './supervisor.js';

const HELP = `Keeps coding agents at work on all the nodes that connect to it.

Usage:
  hal-supervisor [--config FILE]

  --config FILE  Default: ./supervisor.config.json, then /etc/hal-o-swarm/supervisor.config.json
  --port N       In place of server.port
  --local        As \`halctl up\` runs it: on loopback, on free ports, and with no need of a config
  --version, --help`;

function parsePort(written: string): number {
  const parsed = Port.safeParse(written);
  if (parsed.success) return parsed.data;
  throw new HalError('bad_config', `--port "${written}" is not a port.`, 'Give a number from 1 to 65535.');
}

await runDaemon('hal-supervisor', async (stopping) => {
  const { values: flags } = parseArgs({
    options: {
      config: { type: 'string' },
      port: { type: 'string' },
      local: { type: 'boolean', default: false },
      version: { type: 'boolean' },
      help: { type: 'boolean', short: 'h' },
    },
  });
  if (flags.help || flags.version) return console.log(flags.help ? HELP : VERSION);

  const loaded = flags.local
    ? loadLocalSupervisorConfig(flags.config)
    : loadSupervisorConfig(findConfigFile('supervisor', flags.config));
  const port = flags.port === undefined ? loaded.server.port : parsePort(flags.port);
  const dataFolder = loaded.data_dir ?? stateFolder('supervisor');
  lockDataFolder(dataFolder, 'hal-supervisor');

  const token = loaded.server.auth_token ?? localToken(dataFolder);
  const address = flags.local ? { host: LOOPBACK, port: await freePort(port) } : { port };
  const config = { ...loaded, server: { ...loaded.server, ...address, auth_token: token } };
  const log = createLogger('hal-supervisor');

  const onReady = (addresses: { url: string; temporalUrl: string | null }): void => {
    log.info(addresses, `Listening on ${addresses.url}.`);
    tellLauncher({ type: 'supervisor.ready', token, ...addresses });
  };
  await runSupervisor({ config, dataFolder, anyPort: flags.local, log, onReady }, stopping);
});
