import * as Flags from '@oclif/core/flags';
import * as z from 'zod';
import { EventFilter, logsCommand } from '../../protocol/commands/index.js';
import { Event } from '../../protocol/records.js';
import type { Answer } from '../client/client.js';
import { Watcher } from '../client/watcher.js';
import { EXIT } from '../failure.js';
import type { Extension, Invocation } from './extension.js';

const RawPage = z.object({ items: z.array(z.unknown()) });

export const logsExtension: Extension = {
  flags: { follow: Flags.boolean({ char: 'f', description: 'Go on printing events as they happen' }) },
  examples: ['logs 20', 'logs app --follow'],
  mode: { flag: 'follow', run: follow },
};

async function follow({ input, json, client, terminal }: Invocation): Promise<number> {
  const print = ({ result, raw }: Answer<Event>): void =>
    json ? terminal.printJson(raw) : terminal.printEvent(result);

  const page = await client.call(logsCommand, input);
  for (const raw of RawPage.parse(page.raw).items) print({ result: Event.parse(raw), raw });

  // After an empty page the stream starts where the page did: "from now" could miss what came between.
  const filter = z.object(EventFilter.shape).parse(input);
  const after = page.result.items.at(-1)?.id ?? Number(filter.after ?? 0);

  for await (const event of new Watcher(client, terminal).events(filter, after)) {
    if (event !== 'connected') print(event);
  }
  return EXIT.fine;
}
