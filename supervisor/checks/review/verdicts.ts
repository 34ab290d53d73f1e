import type { Check } from '../../../activities/index.js';
import { verdictTool } from '../../../protocol/tools.js';
import { type Runs, serveTool, type ToolService } from '../../runs/index.js';
import type { ReviewTable } from './table.js';

export function serveVerdictTool(table: ReviewTable): ToolService {
  return serveTool(verdictTool, {
    isFor: ({ duty }) => duty === 'review',
    prepare:
      (given) =>
      ({ id }) => {
        table.saveVerdict({ runId: id, ...given });
        return { text: 'Noted. End your turn now, so that Hal can act on it.' };
      },
  });
}

/** A reviewer is done only when it has called the tool. Nothing that it says in prose is taken for a verdict. */
export function verdictCheck(table: ReviewTable, runs: Runs): Check {
  return {
    name: 'verdict',
    verifies: false,
    appliesTo: ({ id }) => runs.table.get(id).duty === 'review',

    async evaluate({ id }) {
      const verdict = table.by(id)?.verdict;
      if (verdict) return { result: 'pass', summary: `its verdict is ${verdict}` };
      return {
        result: 'feedback',
        summary: `it has not called ${verdictTool.name}`,
        feedback: `You have given no verdict. Call ${verdictTool.name} now.`,
      };
    },
  };
}
