import { runDone, runFailed, runKilled } from '../../../protocol/events/index.js';
import { setAnchors } from '../../../protocol/requests/index.js';
import type { CheckServices } from '../../checks/index.js';
import { type Capability, type NewEvent, onEvent } from '../../core/index.js';
import type { ToolService } from '../../runs/index.js';
import { describeAnchors, describePinned } from './anchors.js';
import { memoryHandlers } from './commands.js';
import { outcomeOf } from './outcomes.js';
import { entriesFor, quoteEntries } from './recall.js';
import { MemoryTable } from './table.js';
import { hasMemory, serveMemoryTools } from './tools.js';

export interface Memory extends Capability {
  tools: ToolService[];
  /** Paragraphs for the first prompt of each of a run's sessions. */
  brief: (runId: string) => string[];
  anchorsOf: (runId: string) => string;
}

/** A project's notes and outcomes, and the anchors that a session gets after a compaction. */
export function createMemory(deps: CheckServices): Memory {
  const { store, settings, posted, runs, attempts } = deps;
  const table = new MemoryTable(store);

  function rememberOutcome({ runId }: NewEvent): void {
    const run = runs.table.get(runId ?? '');
    if (!hasMemory(run)) return;
    const { id, project } = run;
    const { text, topic } = outcomeOf(run, attempts.outcomesOf(id)[0]);
    table.add({ project, kind: 'outcome', text, pinned: false, author: `run ${id}`, runId: id }, topic);
  }

  function pinnedIn(project: string): string[] {
    return table.pinnedIn(project).map(({ text }) => text);
  }

  function brief(runId: string): string[] {
    const run = runs.table.get(runId);
    const notes = hasMemory(run)
      ? quoteEntries(entriesFor(table, run), settings.config.memory.opening_characters)
      : null;
    return [...describePinned(pinnedIn(run.project)), ...(notes === null ? [] : [notes])];
  }

  function anchorsOf(runId: string): string {
    const { goal, project, contextFolder: folder } = runs.table.get(runId);
    return describeAnchors({
      goal: goal ?? `Finish the work that ${folder}/PROGRESS.md and ${folder}/CURRENT_TASK.md describe.`,
      messages: runs.messages.fromPeople(runId).map(({ text }) => text),
      pinned: pinnedIn(project),
    });
  }

  function resendAnchors(project: string, change: string): void {
    for (const { id: runId, nodeId, baseTree } of runs.table.liveOf(project))
      if (baseTree !== null)
        posted.post({ nodeId, runId }, setAnchors, `anchors/${change}`, { runId, anchors: anchorsOf(runId) });
  }

  return {
    projections: [
      onEvent(runDone, rememberOutcome),
      onEvent(runFailed, rememberOutcome),
      onEvent(runKilled, rememberOutcome),
    ],
    tools: serveMemoryTools(table),
    brief,
    anchorsOf,
    commands: memoryHandlers(table, runs.lookup, resendAnchors),
  };
}
