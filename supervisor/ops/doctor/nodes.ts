import { shellQuote } from '../../../platform/shell.js';
import { VERSION } from '../../../platform/version.js';
import type { Diagnosis } from '../../../protocol/commands/index.js';
import { ERRORS, HalError } from '../../../protocol/errors.js';
import type { Node } from '../../../protocol/records/index.js';
import { checkProviders, readClock } from '../../../protocol/requests/index.js';
import { listTruncated } from '../../../protocol/text.js';
import { isNewerThanSupervisor, NO_LAUNCHER } from '../../nodes/index.js';
import { harnessOf, type RunServices } from '../../runs/index.js';
import { fail, note, pass } from './diagnosis.js';

/** The clock and the providers are checked in parallel, within halctl's own time limit. */
const ANSWER_LIMIT_MS = 8000;
const TOLERATED_SKEW_MS = 5000;
const RAISE_QUOTA = 'Raise the quota at the provider, or wait for it to renew. Then resume the run.';
const SIGN_IN =
  "Put the provider's key in the agent's environment, or sign its user in to the harness. Then restart the agent.";

export async function examineNodes(deps: RunServices): Promise<Diagnosis[]> {
  const nodes = deps.nodes.list();
  if (nodes.length === 0) return [note('node', null, 'There is none.', 'Add one with `halctl node invite`.')];
  return (await Promise.all(nodes.map((node) => examineNode(deps, node)))).flat();
}

async function examineNode(deps: RunServices, node: Node): Promise<Diagnosis[]> {
  const { id, name, status, detail } = node;
  const version = examineVersion(deps, node);
  if (!deps.hub.isConnected(id))
    return [fail('node', name, `It is offline. ${detail ?? ''}`.trim(), ERRORS.node_offline.hint), version];

  const health =
    status === 'degraded'
      ? fail(
          'harness',
          name,
          detail ?? 'The node is degraded.',
          "Mend that on the node. Its agent's log says more, and so do those under harnesses/ in its data folder.",
        )
      : pass('harness', name, 'The node reports no problem.');
  const asked = await Promise.all([
    examineClock(deps, node),
    ...projectsToAsk(deps, node).map((project) => examineSignIn(deps, node, project)),
  ]);
  return [
    pass('node', name, 'It is connected.'),
    health,
    ...asked.flat(),
    ...runsBlockedByProvider(deps, node),
    version,
  ];
}

function versionFix({ nodes }: RunServices, { id, name, version }: Node): string {
  if (isNewerThanSupervisor(version)) return 'Upgrade the supervisor.';
  return nodes.canUpgrade(id) ? `\`halctl node upgrade ${shellQuote(name)}\`` : NO_LAUNCHER;
}

function examineVersion(deps: RunServices, node: Node): Diagnosis {
  const { name, version, build } = node;
  const fix = versionFix(deps, node);
  if (version !== VERSION)
    return fail('version', name, `Its agent is ${version}, and the supervisor ${VERSION}.`, fix);
  if (build !== deps.installer.checksum)
    return note('version', name, `Its agent is another build of ${VERSION}.`, fix);
  return pass('version', name, `It has the supervisor's agent, ${VERSION}.`);
}

/** The node read its clock at some time between the question and the answer, so only a time outside those counts. */
async function examineClock({ questions }: RunServices, { id, name }: Node): Promise<Diagnosis[]> {
  const askedAt = Date.now();
  try {
    const { now } = await questions.ask(id, readClock, {}, ANSWER_LIMIT_MS);
    const skewMs = Math.max(askedAt - now, now - Date.now());
    if (skewMs <= TOLERATED_SKEW_MS) return [pass('clock', name, "It agrees with the supervisor's.")];

    const detail = `It is ${Math.round(skewMs / 1000)} seconds ${now < askedAt ? 'behind' : 'ahead of'} the supervisor's.`;
    return [fail('clock', name, detail, 'Turn on NTP on both machines: `timedatectl set-ntp true`.')];
  } catch (error) {
    return [unanswered('clock', name, error)];
  }
}

function modelsOf({ runs }: RunServices, project: string): string[] {
  const { model, fallback_model } = runs.configOf(project);
  return [model, fallback_model].filter((named) => named !== undefined);
}

/** Each costs the harness a start in that directory, so one project stands for all that name the same harness and models. */
function projectsToAsk(deps: RunServices, { projects }: Node): string[] {
  return [
    ...new Map(
      projects
        .toReversed()
        .map((project) => [
          [harnessOf(deps.runs.configOf(project)), ...modelsOf(deps, project)].join(' '),
          project,
        ]),
    ).values(),
  ];
}

async function examineSignIn(deps: RunServices, { id, name }: Node, project: string): Promise<Diagnosis> {
  const models = modelsOf(deps, project);
  try {
    const { providers, missingModels } = await deps.questions.ask(
      id,
      checkProviders,
      { project, models, harness: harnessOf(deps.runs.configOf(project)) },
      ANSWER_LIMIT_MS,
    );
    if (missingModels.length > 0)
      return fail(
        'providers',
        name,
        `${project} is to use ${missingModels.join(' and ')}, which the harness does not offer.`,
        `Check the name. ${SIGN_IN}`,
      );
    if (providers === null) return pass('providers', name, `In ${project} the harness opens a session.`);
    if (models.length === 0 && providers.length === 0)
      return fail(
        'providers',
        name,
        `In ${project} the harness is signed in to no provider of yours.`,
        SIGN_IN,
      );
    return pass('providers', name, `In ${project} the harness has ${listTruncated(providers)}.`);
  } catch (error) {
    return unanswered('providers', name, error);
  }
}

/** Whether a key is still good shows only when it is used. */
function runsBlockedByProvider({ runs }: RunServices, { id, name }: Node): Diagnosis[] {
  return runs.table
    .liveOnNode(id)
    .filter(({ reason }) => reason === 'auth' || reason === 'quota')
    .map(({ id, project, detail, reason }) =>
      fail(
        'providers',
        name,
        `Run ${id} of ${project} waits: ${detail}`,
        reason === 'auth' ? SIGN_IN : RAISE_QUOTA,
      ),
    );
}

function unanswered(check: Diagnosis['check'], name: string, thrown: unknown): Diagnosis {
  const { message, hint } = HalError.from(thrown);
  return fail(check, name, message, hint);
}
