import { Args, Command, Flags } from '@oclif/core';
import * as z from 'zod';
import { ConfigDocument } from '../../platform/config/document.js';
import { ManifestFile } from '../../platform/manifest/index.js';
import { expandPath } from '../../platform/paths.js';
import { type Input, manifestApplyCommand } from '../../protocol/commands/index.js';
import { Client } from '../client/client.js';
import { findConnection } from '../client/connection.js';
import { GLOBAL_FLAGS } from '../flags.js';
import { processTerminal } from '../terminal/terminal.js';

const ExportedManifest = z.object({ revision: z.number() });

export class EnvApply extends Command {
  static override summary = "Replace the supervisor's manifest.";
  static override description =
    'FILE is a manifest, which is sent with the templates beside it, or what `env manifest --json` printed.';
  static override examples = ['halctl env apply env-manifest.json --revision 4'];
  static override args = {
    file: Args.string({ description: 'The manifest', required: true, ignoreStdin: true }),
  };
  static override flags = {
    revision: Flags.integer({
      description: 'Refuse unless this revision is in force',
      helpValue: '<number>',
      min: 0,
    }),
    ...GLOBAL_FLAGS,
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(EnvApply);
    const input = readManifestInput(expandPath(args.file, process.cwd()));
    const client = new Client(findConnection(flags));
    const { result, raw } = await client.call(manifestApplyCommand, {
      ...input,
      revision: flags.revision ?? input.revision,
    });

    if (flags.json) processTerminal().printJson(raw);
    else processTerminal().printCard(manifestApplyCommand.view(result, result, new Date()));
  }
}

function readManifestInput(path: string): Input {
  const { kept: _, ...values } = ConfigDocument.read(path).valuesOrThrow();
  if (ExportedManifest.safeParse(values).success) return values;
  // keepTemplates, because the supervisor may have templates that are not beside this file.
  return { ...new ManifestFile(path).bundleToSend(), keepTemplates: true };
}
