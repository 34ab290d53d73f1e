import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import * as Flags from '@oclif/core/flags';
import * as z from 'zod';
import { readRecord } from '../../platform/files.js';
import { LOOPBACK } from '../../platform/ports.js';
import { EmitArgs } from '../../protocol/commands/index.js';
import { HalError } from '../../protocol/errors.js';
import { ENDPOINT_FILE, type ScriptCall, ToolEndpoint } from '../../protocol/tool-calls.js';
import type { CommandExtension } from '../catalogue/extension.js';

const REPLY_TIMEOUT_MS = 10_000;

const Reply = z.object({ ok: z.boolean(), text: z.string() });

const helpGroup = 'LOCAL MODE';
const flags = {
  local: Flags.boolean({
    helpGroup,
    description: "Hand it to this machine's agent, with no token. The default if no supervisor is known",
  }),
  config: Flags.string({ helpGroup, helpValue: '<file>', description: "That agent's config" }),
};

/** Sessions and jobs have no token, so they emit through the local agent, which also spools during an outage. */
export const emitExtension: CommandExtension = {
  flags,
  local: {
    flags: Object.keys(flags),
    async run(input, parsedFlags) {
      const emission = EmitArgs.parse(input);
      // Imported lazily: only local mode needs the config loader.
      const { findLocalAgent } = await import('./agent.js');
      const { dataFolder } = await findLocalAgent(z.string().optional().parse(parsedFlags.config));
      const { ok, text } = await sendToAgent(dataFolder, emission).catch(() => {
        const hint = 'Name its config with --config, or a supervisor with --url and --token.';
        throw new HalError('unreachable', `No agent runs on the data in ${dataFolder}.`, hint);
      });
      if (!ok) throw new HalError('bad_request', text, 'See `halctl emit --help`.');
      return { type: emission.type, eventId: null };
    },
  },
};

async function sendToAgent(dataFolder: string, emission: EmitArgs): Promise<z.infer<typeof Reply>> {
  const { port, token } = ToolEndpoint.parse(readRecord(join(dataFolder, ENDPOINT_FILE), ToolEndpoint));
  const call: ScriptCall = { kind: 'emit', token, directory: process.cwd(), emission };
  const socket = connect(port, LOOPBACK);
  try {
    socket.write(`${JSON.stringify(call)}\n`);
    const [line] = await once(createInterface({ input: socket }), 'line', {
      signal: AbortSignal.timeout(REPLY_TIMEOUT_MS),
    });
    return Reply.parse(JSON.parse(line));
  } finally {
    socket.destroy();
  }
}
