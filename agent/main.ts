#!/usr/bin/env node
// First, so that the flags apply while the rest loads.
import './v8-flags.js';
import { parseArgs } from 'node:util';
import { loadAgentConfig } from '../platform/config/agent.js';
import { findConfigFile } from '../platform/config/search.js';
import { runDaemon, notifyLauncher } from '../platform/daemon.js';
import { createLogger } from '../platform/log.js';
import { stateFolder } from '../platform/paths.js';
import { VERSION } from '../platform/version.js';
import { HalError } from '../protocol/errors.js';
import { runAgent } from './agent.js';
import { DamagedFiles } from './storage/damaged-files.js';
import { Builds, launch } from './upgrade/index.js';

const HELP = `Drives the coding agents of one machine for a Hal-o-swarm supervisor.

Usage:
  hal-agent [--config FILE]
  hal-agent --supervisor URL --token TOKEN [--project NAME=DIR]...

  --config FILE       Default: ./agent.config.json, then /etc/hal-o-swarm/agent.config.json
  --supervisor URL    The supervisor's address, such as wss://hub:8420
  --pin PIN           The pin of its own certificate, from its log or \`halctl token create\`
  --token TOKEN       Its token. With --supervisor, HAL_TOKEN keeps it out of the process list
  --project NAME=DIR  A git repository to work on; repeat it for more
  --name NAME         The node's name. Default: the hostname
  --data-dir DIR      Where the agent keeps its state
  --ca-file FILE      The private authority that has signed the supervisor's certificate
  --upgradable        Run the agent as a child, which \`halctl node upgrade\` can replace
  --local             As \`halctl up\` runs it: stopping the agent ends its jobs too
  --version, --help`;

function parseProject(written: string): { name: string; directory: string } {
  const [, name, directory] = /^([^=]+)=(.+)$/s.exec(written) ?? [];
  if (name && directory) return { name, directory };
  throw new HalError(
    'bad_config',
    `--project "${written}" is not NAME=DIR.`,
    'Write it as in --project app=/srv/app.',
  );
}

await runDaemon('hal-agent', async (stopping) => {
  const { values: flags } = parseArgs({
    options: {
      config: { type: 'string' },
      supervisor: { type: 'string' },
      token: { type: 'string' },
      project: { type: 'string', multiple: true },
      name: { type: 'string' },
      pin: { type: 'string' },
      'ca-file': { type: 'string' },
      'data-dir': { type: 'string' },
      upgradable: { type: 'boolean', default: false },
      launched: { type: 'boolean', default: false },
      local: { type: 'boolean', default: false },
      version: { type: 'boolean' },
      help: { type: 'boolean', short: 'h' },
    },
  });
  if (flags.help || flags.version) return console.log(flags.help ? HELP : VERSION);

  const usesFile = flags.config !== undefined || flags.supervisor === undefined;
  const projects = flags.project?.map(parseProject);
  // One bad directory must not take the node down. A single --project that is bad is more likely a typo.
  const lenient = projects?.length !== 1;
  const config = await loadAgentConfig(
    usesFile ? findConfigFile('agent', flags.config) : undefined,
    {
      supervisor_url: flags.supervisor,
      auth_token: flags.token ?? (usesFile ? undefined : process.env.HAL_TOKEN),
      name: flags.name,
      data_dir: flags['data-dir'],
      supervisor_pin: flags.pin,
      ca_file: flags['ca-file'],
      projects,
    },
    { lenient },
  );

  const log = createLogger('hal-agent', [config.auth_token]);
  if (flags.upgradable && !flags.launched) {
    const folder = config.data_dir ?? stateFolder('agent');
    new DamagedFiles(folder).listen(log);
    process.exit(await launch(new Builds(folder), process.argv.slice(2), log, stopping));
  }

  const onConnected = (): void => notifyLauncher({ type: 'agent.ready' });
  await runAgent(
    { config, log, endsJobsOnStop: flags.local, hasLauncher: flags.launched, onConnected },
    stopping,
  );
});
