import * as Flags from '@oclif/core/flags';
import * as z from 'zod';
import * as commands from '../../protocol/commands/index.js';
import { AGENT_MD } from '../../protocol/environment/names.js';
import {
  agentMdOf,
  checkSites,
  diffSites,
  driftOf,
  notInManifest,
  provisionSites,
} from '../../protocol/environment/operations.js';
import type { CommandExtension } from '../catalogue/extension.js';
import type { LocalMachine } from './local-machine.js';

const helpGroup = 'LOCAL MODE';
const flags = {
  local: Flags.boolean({
    helpGroup,
    description: 'Look at this machine, with no supervisor. The default if none is known',
  }),
  config: Flags.string({
    helpGroup,
    helpValue: '<file>',
    description: "The agent's config, for its projects; else the current directory is one",
  }),
  manifest: Flags.string({
    helpGroup,
    helpValue: '<file>',
    description: 'The manifest; else env-manifest.json, else what the agent last got',
  }),
};

const LocalFlags = z.object({ config: z.string().optional(), manifest: z.string().optional() });

function withLocalMode<Args extends z.ZodObject, Result>(
  command: commands.Command<Args, Result>,
  run: (args: z.infer<Args>, machine: LocalMachine) => Promise<Result>,
): [commands.Command, CommandExtension] {
  const local: CommandExtension['local'] = {
    flags: Object.keys(flags),
    async run(input, parsedFlags) {
      // Imported lazily: it is large, and only local mode needs it.
      const { LocalMachine } = await import('./local-machine.js');
      return run(command.args.parse(input), await LocalMachine.open(LocalFlags.parse(parsedFlags)));
    },
  };
  return [command, { flags, local }];
}

/** The environment commands in local mode. With no stored results, `status` and `drift` run a new check too. */
export const ENVIRONMENT_EXTENSIONS = [
  withLocalMode(commands.envCheckCommand, async (filter, machine) => checkSites(await machine.sites(filter))),

  withLocalMode(commands.envStatusCommand, async (filter, machine) => {
    const { items } = await checkSites(await machine.sites(filter));
    return { items, next: null };
  }),

  withLocalMode(commands.envDriftCommand, async (filter, machine) => {
    const { items } = await checkSites(await machine.sites(filter));
    return { items: items.flatMap(driftOf), next: null };
  }),

  withLocalMode(commands.envProvisionCommand, async ({ dryRun, force, ...filter }, machine) =>
    provisionSites(await machine.sites(filter), { dryRun, force }),
  ),

  withLocalMode(commands.agentMdSyncCommand, async ({ dryRun, force, ...filter }, machine) =>
    provisionSites(await machine.sitesInManifest(filter), { dryRun, force, only: AGENT_MD }),
  ),

  withLocalMode(commands.agentMdDiffCommand, async (filter, machine) =>
    diffSites(await machine.sitesInManifest(filter)),
  ),

  withLocalMode(commands.agentMdShowCommand, async ({ project, node }, machine) => {
    const spec = machine.specOf(project);
    if (spec === null) throw notInManifest(project);
    const [site] = node === undefined ? [] : await machine.sitesInManifest({ project, node });
    return { project, node: site?.node ?? null, content: site ? await agentMdOf(site) : spec.agentMd };
  }),

  withLocalMode(commands.manifestCommand, async ({ revision }, machine) => machine.manifest(revision)),
];
