import type { Check } from '../../../activities/index.js';
import { HalError } from '../../../protocol/errors.js';
import { pushChildResult } from '../../../protocol/requests/index.js';
import { isReadOnly } from '../../../protocol/roles/role.js';
import type { Runs } from '../../runs/index.js';
import type { Milestones } from '../milestones/milestones.js';
import { returnRefOf } from './wording.js';

/** The last check of a writer on another node than its parent's. A failed push is a notice: the work itself is good. */
export function returnCheck({ runs, milestones }: { runs: Runs; milestones: Milestones }): Check {
  return {
    name: 'return',
    verifies: false,
    appliesTo: ({ id, role }) => runs.table.get(id).lent !== null && !isReadOnly(role),

    async evaluate({ id, project }, attempt, fence) {
      const commit = attempt.result.commit;
      const args = { commit, ref: returnRefOf(id, commit), ...milestones.publisher.destinationOf(project) };
      try {
        await runs.requests.send(fence, pushChildResult, `return/${attempt.id}`, args);
      } catch (thrown) {
        const error = HalError.from(thrown);
        if (error.isTemporary || error.code === 'superseded') throw error;
        runs.table.update(id, { notice: `Its work could not be pushed. ${error.explanation}` });
        return { result: 'pass', summary: 'the work stays on its node' };
      }
      runs.table.update(id, { notice: null });
      return { result: 'pass', summary: `pushed to ${args.ref}` };
    },
  };
}
