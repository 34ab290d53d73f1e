import { HalError } from '../../../protocol/errors.js';
import type { Node } from '../../../protocol/records/index.js';
import { checkProviders } from '../../../protocol/requests/index.js';
import { requireHarnessSupport, type RunServices, settingsFor, type StoredRun } from '../../runs/index.js';

/** For the node's check of a model, which may have to start the harness in the project's directory. */
const ANSWER_LIMIT_MS = 25_000;

export type Engine = Pick<StoredRun, 'harness' | 'model'>;

/** The harness and the model that a run is to go on with. A wrong one is refused while the old session still lives. */
export async function chooseEngine(
  { runs, questions }: RunServices,
  run: StoredRun,
  node: Node,
  asked: { harness?: string | undefined; model?: string | undefined },
): Promise<Engine> {
  const { project } = run;
  const { harness = run.harness } = asked;
  const role = run.roleDefinition;
  requireHarnessSupport(node, harness, role);

  const usual =
    harness === run.harness ? run.model : settingsFor(role, runs.configOf(project), { harness }).model;
  const model = asked.model ?? usual;
  if (model === null || (harness === run.harness && model === run.model)) return { harness, model };

  const question = { project, harness, models: [model] };
  const { missingModels } = await questions.ask(node.id, checkProviders, question, ANSWER_LIMIT_MS);
  if (missingModels.length > 0)
    throw new HalError('unknown_model', `${harness} on node ${node.name} has no model "${model}".`);
  return { harness, model };
}
