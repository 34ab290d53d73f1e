import { Command, Flags } from '@oclif/core';
import { findConnection } from '../client/connection.js';
import { GLOBAL_FLAGS } from '../flags.js';

export class Acp extends Command {
  static override summary =
    'Be an ACP agent on standard input and output, so that an editor can start or join a run.';
  static override description = 'An editor starts this. docs/editors.md shows how.';
  static override examples = ['halctl acp', 'halctl acp --project app --verify "npm test"'];
  static override flags = {
    ...GLOBAL_FLAGS,
    json: Flags.boolean({ hidden: true }),
    project: Flags.string({
      description: "The project; else the one with the name of the editor's folder",
    }),
    node: Flags.string({ description: 'The node that new runs start on' }),
    harness: Flags.string({ description: 'The harness of new runs' }),
    role: Flags.string({ description: 'The role of new runs' }),
    verify: Flags.string({ description: 'The verify command of new runs' }),
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(Acp);
    const { project, node, harness, role, verify } = flags;
    // Imported lazily: building the ACP SDK's schemas would slow down every other command.
    const { serveEditor } = await import('./agent.js');
    await serveEditor(findConnection(flags), { project, node, harness, role, verify });
  }
}
