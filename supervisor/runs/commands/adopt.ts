import { adoptCommand } from '../../../protocol/commands/index.js';
import { HalError } from '../../../protocol/errors.js';
import type { Session } from '../../../protocol/records/index.js';
import { examineSession } from '../../../protocol/requests/index.js';
import { type Actor, type Capability, prepareThenHandle, maySee } from '../../core/index.js';
import type { NodeServices } from '../../nodes/index.js';
import type { Runs } from '../runs.js';

const EXAMINE_LIMIT_MS = 25_000;

/** Takes over a session that a person began. From then on it is the first session of an ordinary run. */
export function createAdoption({ runs, sessions, questions }: NodeServices & { runs: Runs }): Capability {
  const { lookup, admission } = runs;

  function sessionNamed(target: string, actor: Actor): Session & { project: string } {
    const named = sessions.get(target);
    if (named?.project && maySee(actor, named.project)) {
      if (named.runId === null) return { ...named, project: named.project };
      throw new HalError(
        'bad_request',
        `Session ${target} belongs to run ${named.runId}.`,
        "Only a person's own session can be adopted.",
      );
    }
    const { project } = lookup.resolveAll(target, actor);
    const [only, ...others] = sessions.open(actor, project).filter(({ runId }) => runId === null);
    if (!only)
      throw new HalError(
        'unknown_target',
        `No person has used a session in ${project} lately.`,
        'Start a run with `halctl start`.',
      );
    if (others.length === 0) return { ...only, project };

    const choices = [only, ...others].map(({ id, currentTask }) => `${id} (${currentTask})`).join(', ');
    throw new HalError('ambiguous_target', `${project} has several sessions of people: ${choices}.`);
  }

  const adopt = prepareThenHandle(adoptCommand, async ({ target, goal, verify, force }, actor) => {
    const { id, project, currentTask, ...session } = sessionNamed(target, actor);
    admission.requireFree(project);
    const node = runs.placement.place(project, session.node);

    const { seemsInUse, dirty } = await questions.ask(
      node.id,
      examineSession,
      { project, sessionId: id },
      EXAMINE_LIMIT_MS,
    );
    if (seemsInUse && !force) {
      const hint =
        "Hal can neither see nor stop that process's turn. Quit it first; if it is gone already, add --force.";
      throw new HalError(
        'project_busy',
        `Session ${id} is in the middle of a turn in another process of its harness.`,
        hint,
      );
    }
    const spec = {
      kind: 'adopted',
      sessionId: id,
      goal: goal ?? `Finish the work of the session "${currentTask}".`,
      overrides: verify === undefined ? {} : { verify },
    } as const;
    return () => lookup.recordOf(admission.startRun({ ...spec, project, node, dirty, by: actor.name }).id);
  });

  return { commands: [adopt] };
}
