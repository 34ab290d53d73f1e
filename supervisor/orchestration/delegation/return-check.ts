import { HalError } from '../../../protocol/errors.js';
import { pushChildResult } from '../../../protocol/requests/index.js';
import { isReadOnly } from '../../../protocol/roles/role.js';
import type { Check } from '../../checks/index.js';
import type { OrchestrationServices } from '../group.js';
import { returnRefOf } from './wording.js';

/** Pushes the result of a delegate that edits files on another node. If the push fails for good, the check passes and sets the run's notice. */
export function returnCheck({ runs, milestones }: OrchestrationServices): Check {
  return {
    name: 'return',
    verifies: false,
    appliesTo: ({ id, roleDefinition }) =>
      runs.details.checkoutOf(id).parentSnapshot !== null && !isReadOnly(roleDefinition),
    title: () => "Push the work for its parent's node",

    async evaluate({ id, project }, attempt, fence) {
      const commit = attempt.result.commit;
      const args = { commit, ref: returnRefOf(id, commit), ...milestones.publisher.destinationOf(project) };
      try {
        await runs.port.request(fence, pushChildResult, `return/${attempt.id}`, args);
      } catch (thrown) {
        const error = HalError.from(thrown);
        if (error.isTemporary || error.code === 'superseded') throw error;
        runs.lifecycle.change(id, { set: { notice: `Its work could not be pushed. ${error.explanation}` } });
        return { status: 'pass', summary: 'the work stays on its node' };
      }
      runs.lifecycle.change(id, { set: { notice: null } });
      return { status: 'pass', summary: `pushed to ${args.ref}` };
    },
  };
}
