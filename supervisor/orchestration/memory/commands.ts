import {
  memoryAddCommand,
  memoryForgetCommand,
  memorySearchCommand,
} from '../../../protocol/commands/index.js';
import { HalError } from '../../../protocol/errors.js';
import type { MemoryEntry } from '../../../protocol/records/memory.js';
import { type CommandHandler, handle, maySee, pageFrom, rowsAfter } from '../../core/index.js';
import type { RunLookup } from '../../runs/index.js';
import { PINNED_CHARACTERS } from './anchors.js';
import type { MemoryTable, Scope, Window } from './table.js';
import { queryFor } from './words.js';

export function memoryHandlers(
  table: MemoryTable,
  lookup: RunLookup,
  onPinsChanged: (project: string, change: string) => void,
): CommandHandler[] {
  function search(text: string, scope: Scope, window: Window): MemoryEntry[] {
    if (text.trim() === '') return table.newest(scope, window);
    const query = queryFor(text, { fallBackToCommonWords: true });
    return query === null ? [] : table.matching(query, scope, window).map(({ entry }) => entry);
  }

  function requireRoomToPin(project: string, text: string): void {
    const used = table.pinnedIn(project).reduce((sum, entry) => sum + entry.text.length, 0);
    if (used + text.length <= PINNED_CHARACTERS) return;
    throw new HalError(
      'too_large',
      `Every session gets the pinned notes of ${project}. They may have ${PINNED_CHARACTERS} characters, and have ${used}.`,
      'Add it without a pin, or make room with `halctl memory forget`.',
    );
  }

  return [
    handle(memorySearchCommand, ({ q = '', after, limit, ...typed }, actor) => {
      const project = lookup.optionalProject(typed.project, actor);
      const offset = rowsAfter(after);
      const found = search(q, project === undefined ? { actor } : { project }, {
        offset,
        limit: limit + 1,
      });
      return pageFrom(found, offset, limit);
    }),

    handle(memoryAddCommand, ({ text, pin = false, ...typed }, actor) => {
      const project = lookup.project(typed.project, actor);
      const duplicate = table.withText(project, text);
      if (duplicate && (duplicate.pinned || !pin)) return duplicate;

      if (pin) requireRoomToPin(project, text);
      if (duplicate) table.remove(duplicate.id);
      const entry = table.add({ project, kind: 'note', text, pinned: pin, author: actor.name, runId: null });
      if (pin) onPinsChanged(project, `with/${entry.id}`);
      return entry;
    }),

    handle(memoryForgetCommand, ({ id }, actor) => {
      const entry = table.find(id);
      if (!entry || !maySee(actor, entry.project))
        throw new HalError(
          'unknown_target',
          `The memory has no entry "${id}".`,
          '`halctl memory search` shows the ids.',
        );

      table.remove(id);
      if (entry.pinned) onPinsChanged(entry.project, `without/${id}`);
      return entry;
    }),
  ];
}
