import * as Flags from '@oclif/core/flags';
import * as z from 'zod';
import { EventFilter, logsCommand } from '../../protocol/commands/index.js';
import { Event } from '../../protocol/records/index.js';
import type { ApiResponse } from '../client/client.js';
import { ReconnectingClient } from '../client/reconnecting-client.js';
import { EXIT } from '../errors.js';
import type { CommandExtension, CommandContext } from './extension.js';

const RawPage = z.object({ items: z.array(z.unknown()) });

export const logsExtension: CommandExtension = {
  flags: { follow: Flags.boolean({ char: 'f', description: 'Go on printing events as they happen' }) },
  examples: ['logs 20', 'logs app --follow'],
  override: { flag: 'follow', run: followLogs },
};

async function followLogs({ input, json, client, terminal }: CommandContext): Promise<number> {
  const print = ({ result, raw }: ApiResponse<Event>): void =>
    json ? terminal.printJson(raw) : terminal.printEvent(result);

  const page = await client.call(logsCommand, input);
  for (const raw of RawPage.parse(page.raw).items) print({ result: Event.parse(raw), raw });

  // After an empty page, stream from the page's own start: streaming from now could miss events in between.
  const filter = z.object(EventFilter.shape).parse(input);
  const after = page.result.items.at(-1)?.id ?? Number(filter.after ?? 0);

  for await (const event of new ReconnectingClient(client, terminal).events(filter, after)) {
    if (event !== 'connected') print(event);
  }
  return EXIT.ok;
}
