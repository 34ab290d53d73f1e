import { verdictTool } from '../../../protocol/tools.js';
import { serveLocalTool, type StoredRun, type ToolService } from '../../runs/index.js';
import type { Check } from '../check.js';
import type { ReviewTable } from './table.js';

const isReviewer = ({ kind }: StoredRun): boolean => kind === 'review';

export function serveVerdictTool(table: ReviewTable): ToolService {
  return serveLocalTool(verdictTool, isReviewer, (given, { id }) => {
    table.saveVerdict({ runId: id, ...given });
    return { text: 'Noted. End your turn now, so that Hal can act on it.' };
  });
}

/** A reviewer is done only when it has called the tool. Nothing that it says in prose is taken for a verdict. */
export function verdictCheck(table: ReviewTable): Check {
  return {
    name: 'verdict',
    verifies: false,
    appliesTo: isReviewer,
    title: () => 'See that the reviewer has given its verdict',

    async evaluate({ id }) {
      const verdict = table.by(id)?.verdict;
      if (verdict) return { status: 'pass', summary: `its verdict is ${verdict}` };
      return {
        status: 'feedback',
        summary: `it has not called ${verdictTool.name}`,
        feedback: `You have given no verdict. Call ${verdictTool.name} now.`,
      };
    },
  };
}
