import { shortCommit } from '../../../protocol/format.js';
import { findMissingWork, planBranch } from '../../../protocol/requests/index.js';
import { isReadOnly } from '../../../protocol/roles/role.js';
import type { Check } from '../../checks/index.js';
import { column } from '../../core/index.js';
import type { StoredRun } from '../../runs/index.js';
import type { FamilyDeps } from './family.js';
import { describeWork } from './wording.js';

const MIGRATIONS = [
  `CREATE TABLE merge_reminders (
     run_id TEXT NOT NULL REFERENCES runs (id), commit_id TEXT NOT NULL, attempt_id TEXT NOT NULL, PRIMARY KEY (run_id, commit_id));`,
];

interface Work {
  commit: string;
  name: string;
  /** Where it is, for the model. */
  whereabouts: string;
}

/** What was built for a run outside its own directory. */
function workFor(runId: string, { family, plans, milestones }: FamilyDeps): Work[] {
  const ofDelegate = (child: StoredRun): Work[] => {
    const { id, project, resultCommit: commit, workspace } = child;
    if (commit === null || workspace === 'guest' || isReadOnly(child.roleDefinition)) return [];
    const whereabouts = describeWork(family.asDelegate(child), milestones.publisher.remoteOf(project)) ?? '';
    return [{ commit, name: `run ${id}`, whereabouts }];
  };
  const ofPlans = family.plansOf(runId).flatMap(({ id }) =>
    plans.table.landingsOf(id).map(({ commitId: commit }) => ({
      commit,
      name: `plan ${id}`,
      whereabouts: `Its work is the branch ${planBranch(id)}, at ${shortCommit(commit)}.`,
    })),
  );
  return [...family.delegatesOf(runId).flatMap(ofDelegate), ...ofPlans];
}

/**
 * Keeps a parent from ending without what it had built, which would make a milestone of its old files.
 * It is told once: it may have good reason to drop a piece.
 */
export function integrationCheck(parts: FamilyDeps): Check {
  const { store, runs } = parts;
  store.migrate('integration', MIGRATIONS);
  const reminders = store.table('mergeReminders', {
    runId: column.text,
    commitId: column.text,
    attemptId: column.text,
  });

  function isNewTo(runId: string, attemptId: string, { commit }: Work): boolean {
    const reminder = { runId, commitId: commit, attemptId };
    return reminders.insert(reminder, 'ignore') || reminders.has(reminder);
  }

  return {
    name: 'integration',
    verifies: false,
    appliesTo: ({ id }) => workFor(id, parts).length > 0,

    title: () => 'See that all delegated work is in its files',
    async evaluate({ id }, attempt, fence) {
      const built = workFor(id, parts);
      const { commits } = await runs.port.request(fence, findMissingWork, `missing/${attempt.id}`, {
        commit: attempt.result.commit,
        others: built.map(({ commit }) => commit),
      });
      const missing = built.filter(({ commit }) => commits.includes(commit));
      if (missing.length === 0) return { status: 'pass', summary: 'all delegated work is in its files' };

      const summary = `its files lack the work of ${missing.map(({ name }) => name).join(', ')}`;
      if (missing.filter((work) => isNewTo(id, attempt.id, work)).length === 0) {
        runs.lifecycle.change(id, {
          set: { notice: `It was reminded that ${summary}, and has left that out.` },
        });
        return { status: 'pass', summary: `${summary}, which it has left out` };
      }
      const feedback = [
        'This work was built for you, and is not in your files:',
        ...missing.map(({ name, whereabouts }) => `- ${name}: ${whereabouts}`),
        'Merge it with git, or delegate that merge to one builder. If it is to be left out, say why and finish again.',
      ].join('\n');
      return { status: 'feedback', summary, feedback };
    },
  };
}
