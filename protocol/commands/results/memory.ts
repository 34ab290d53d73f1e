import * as z from 'zod';
import type { Card } from '../../cards.js';
import { formatAge } from '../../format.js';
import { PAGES } from '../../http/dashboard.js';
import { pageOf } from '../../records/index.js';
import { MEMORY_ENTRY_CHARACTERS, MemoryEntry } from '../../records/memory.js';
import { defineCommand, pageSize, paging, freeText } from '../definition.js';

/** Uses fields, because a table would truncate the text. */
function entriesCard(entries: MemoryEntry[], now: Date): Card {
  return {
    fields: entries.flatMap(({ id, project, kind, pinned, text, author, createdAt }) => [
      { label: id, value: text },
      {
        label: '',
        value: {
          text: `${project}: ${pinned ? 'pinned ' : ''}${kind} of ${author}, ${formatAge(createdAt, now)}`,
          tone: 'muted' as const,
        },
      },
    ]),
  };
}

export const memorySearchCommand = defineCommand({
  name: 'memory search',
  summary:
    'Search the notes and the outcomes of runs, best first. With no words, list the pinned and the newest.',
  access: 'viewer',
  route: { method: 'GET', path: '/memory', status: 200 },
  usage: {
    positionals: ['project', 'q'],
    examples: ['memory search app "flaky login test"', 'memory search app'],
  },
  args: z.strictObject({
    project: z.string().min(1).optional().describe('Only the memory of this project'),
    q: z.string().max(2000).optional().describe('Words, in any language. No character has a special meaning'),
    ...paging,
    limit: pageSize.default(20).describe('The most items to return'),
  }),
  result: pageOf(MemoryEntry),
  view: ({ items }, { project }, now) => ({
    ...(items.length > 0 ? entriesCard(items, now) : { notes: ['Nothing was found.'] }),
    page: PAGES.memory(project),
  }),
});

export const memoryAddCommand = defineCommand({
  name: 'memory add',
  summary: "Add a note to a project's memory.",
  access: 'operator',
  route: { method: 'POST', path: '/memory', status: 200 },
  usage: {
    positionals: ['project', 'text'],
    examples: ['memory add app "The login test needs Redis"', 'memory add app "Never edit vendor/" --pin'],
  },
  args: z.strictObject({
    project: z.string().min(1).describe('The project'),
    text: freeText(MEMORY_ENTRY_CHARACTERS).describe('The note'),
    pin: z.boolean().optional().describe('Pin it: give it to every session, also after a compaction'),
  }),
  result: MemoryEntry,
  view: (entry, _args, now) => entriesCard([entry], now),
});

export const memoryForgetCommand = defineCommand({
  name: 'memory forget',
  summary: 'Delete a note or an outcome.',
  access: 'operator',
  route: { method: 'DELETE', path: '/memory/{id}', status: 200 },
  usage: { positionals: ['id'], examples: ['memory forget n7k2m9'] },
  args: z.strictObject({ id: z.string().min(1).describe('The id that `memory search` shows') }),
  result: MemoryEntry,
  view: (entry, _args, now) => ({ title: 'Forgotten', ...entriesCard([entry], now) }),
});
