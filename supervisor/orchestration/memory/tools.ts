import { HalError } from '../../../protocol/errors.js';
import { recallTool, rememberTool } from '../../../protocol/tools.js';
import { serveLocalTool, type StoredRun, type ToolService } from '../../runs/index.js';
import { quoteEntries } from './recall.js';
import type { MemoryTable } from './table.js';
import { queryFor } from './words.js';

const MOST_NOTES_A_RUN = 50;
const RECALLED = { offset: 0, limit: 10 };
const RECALLED_CHARACTERS = 8000;

/** Reviewers and approvers get no memory, as the sessions that they judge can write to it. */
export function hasMemory({ kind }: StoredRun): boolean {
  return kind !== 'approval' && kind !== 'review';
}

/** No argument names a project: a session has the memory of its run's. */
export function serveMemoryTools(table: MemoryTable): ToolService[] {
  return [
    serveLocalTool(rememberTool, hasMemory, ({ text }, { id, project }) => {
      if (table.withText(project, text)) return { text: 'That is known already.' };
      if (table.ofRun(id).length >= MOST_NOTES_A_RUN)
        throw new HalError(
          'too_large',
          `A run may leave ${MOST_NOTES_A_RUN} notes, and this one has.`,
          'Go on without it.',
        );

      table.add({ project, kind: 'note', text, pinned: false, author: `run ${id}`, runId: id });
      return { text: 'Remembered.' };
    }),

    serveLocalTool(recallTool, hasMemory, (args, { project }) => {
      const query = queryFor(args.query, { fallBackToCommonWords: true });
      const entries =
        query === null ? [] : table.matching(query, { project }, RECALLED).map(({ entry }) => entry);
      return { text: quoteEntries(entries, RECALLED_CHARACTERS) ?? 'Nothing was found.' };
    }),
  ];
}
