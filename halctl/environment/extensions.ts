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
import type { Extension } from '../catalogue/extension.js';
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

function locally<Args extends z.ZodObject, Result>(
  command: commands.Command<Args, Result>,
  run: (args: z.infer<Args>, machine: LocalMachine) => Promise<Result>,
): [commands.Command, Extension] {
  const local: Extension['local'] = {
    flags: Object.keys(flags),
    async run(input, typed) {
      // It is large, and no other command needs it.
      const { LocalMachine } = await import('./local-machine.js');
      return run(command.args.parse(input), await LocalMachine.open(LocalFlags.parse(typed)));
    },
  };
  return [command, { flags, local }];
}

/** The environment commands as halctl carries them out by itself. It keeps no checks, so each of them looks afresh. */
export const ENVIRONMENT_EXTENSIONS = [
  locally(commands.envCheckCommand, async (choice, machine) => checkSites(await machine.sites(choice))),

  locally(commands.envStatusCommand, async (choice, machine) => {
    const { items } = await checkSites(await machine.sites(choice));
    return { items, next: null };
  }),

  locally(commands.envDriftCommand, async (choice, machine) => {
    const { items } = await checkSites(await machine.sites(choice));
    return { items: items.flatMap(driftOf), next: null };
  }),

  locally(commands.envProvisionCommand, async ({ dryRun, force, ...choice }, machine) =>
    provisionSites(await machine.sites(choice), { dryRun, force }),
  ),

  locally(commands.agentMdSyncCommand, async ({ dryRun, force, ...choice }, machine) =>
    provisionSites(await machine.listedSites(choice), { dryRun, force, only: AGENT_MD }),
  ),

  locally(commands.agentMdDiffCommand, async (choice, machine) =>
    diffSites(await machine.listedSites(choice)),
  ),

  locally(commands.agentMdShowCommand, async ({ project, node }, machine) => {
    const spec = machine.specOf(project);
    if (spec === null) throw notInManifest(project);
    const [site] = node === undefined ? [] : await machine.listedSites({ project, node });
    return { project, node: site?.node ?? null, content: site ? await agentMdOf(site) : spec.agentMd };
  }),

  locally(commands.manifestCommand, async ({ revision }, machine) => machine.manifest(revision)),
];
