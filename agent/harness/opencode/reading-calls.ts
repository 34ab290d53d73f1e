import * as z from 'zod';
import { commandsIn, seemsToRead } from '../../../protocol/permissions/shell.js';
import type { OpencodeApi } from './api.js';

const READING_TOOLS = new Set(['read', 'glob', 'grep', 'list']);

const Message = z.object({
  parts: z.array(
    z.object({
      callID: z.string().optional(),
      tool: z.string().optional(),
      state: z.object({ input: z.record(z.string(), z.unknown()).optional() }).optional(),
    }),
  ),
});

/** opencode asks one and the same permission to read and to write outside the project. Only the call tells which. */
export async function onlyReads(
  api: OpencodeApi,
  {
    callID,
    messageID,
    ...session
  }: { directory: string; sessionID: string; callID?: string; messageID?: string },
): Promise<boolean> {
  if (messageID === undefined) return false;
  const message = await api.readIfPresent(Message, (client, options) =>
    client.session.message({ ...session, messageID }, options),
  );
  const calls = message?.parts.filter((part) => part.callID === callID) ?? [];
  return (
    calls.length > 0 &&
    calls.every(
      ({ tool = '', state }) =>
        READING_TOOLS.has(tool) || (tool === 'bash' && isReadingLine(state?.input?.command)),
    )
  );
}

function isReadingLine(line: unknown): boolean {
  return (
    typeof line === 'string' &&
    commandsIn(line).every((command) => seemsToRead(command) && !command.startsWith('git '))
  );
}
