import { Flags } from '@oclif/core';
import { z } from 'zod';
import { EventFilter, logsCommand, pageSize } from '../../protocol/commands/index.js';
import { Event } from '../../protocol/records.js';
import type { Answer } from '../client/client.js';
import type { Input } from '../client/request.js';
import { Watcher } from '../client/watcher.js';
import { EXIT } from '../failure.js';
import type { Extension, Invocation } from './extension.js';

const DEFAULT_TAIL = 50;

const RawPage = z.object({ items: z.array(z.unknown()) });

export const logsExtension: Extension = {
  flags: { follow: Flags.boolean({ char: 'f', description: 'Go on printing events as they happen' }) },
  examples: ['logs 20', 'logs app --follow'],
  prepare: (input) => withTail(readNumberAsTail(input)),
  mode: { flag: 'follow', run: follow },
};

/** `logs 20` means the newest 20. A project whose name is a number needs both: `logs 2048 20`. */
function readNumberAsTail(input: Input): Input {
  const { project, ...rest } = input;
  const isCount = input.tail === undefined && typeof project === 'string' && /^\d+$/.test(project);
  return isCount ? { ...rest, tail: Number(project) } : input;
}

/** With no place to start from, people want the newest events, not the first that were ever logged. */
function withTail(input: Input): Input {
  if (input.tail !== undefined || input.after !== undefined) return input;
  return { ...input, tail: pageSize.safeParse(input.limit).data ?? DEFAULT_TAIL };
}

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
