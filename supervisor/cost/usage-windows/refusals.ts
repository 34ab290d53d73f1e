import { formatTime } from '../../../protocol/format.js';
import { sentence } from '../../../protocol/text.js';
import type { LimitScope, TurnError } from '../../../protocol/turns.js';
import { newId } from '../../core/index.js';
import type { RunServices, StoredRun } from '../../runs/index.js';
import { type Opening, openingAfter } from './opening.js';
import { providerOfModel, type UsageTables, type UsageWindow } from './tables.js';

/** Limits of one provider that end this close together are taken for one, as on two nodes with one sign-in. */
const SAME_LIMIT_MS = 2 * 60_000;

/** Closes the window that a refused call has met. From then on it covers the run's model, whatever else it covers. */
export function recordRefusal(
  { windows, registry, nodes }: RunServices & UsageTables,
  run: StoredRun,
  error: TurnError,
): { window: UsageWindow; isNew: boolean } {
  const { nodeId, harness } = run;
  const now = Date.now();
  const names = [run.model, error.model ?? run.model];
  const provider = error.scope === 'harness' ? harness : providerOfModel(names[1] ?? harness);
  const { scope, earlier } = findWindow(windows.all({ nodeId, harness, provider }), names, error, now);

  const isStillClosed = earlier !== undefined && earlier.opensAt > now;
  const failedOpenings = earlier ? earlier.failedOpenings + Number(!isStillClosed) : 0;
  const told = openingAfter(error.resetsAt, failedOpenings, now);
  const opening = isStillClosed && !replaces(told, earlier) ? earlier : told;
  const announced = windows
    .all({ provider })
    .find(({ announcedFor }) => Math.abs(announcedFor - opening.opensAt) < SAME_LIMIT_MS);
  const nodeName = nodes.get(nodeId)?.name ?? nodeId;

  const window = {
    key: earlier?.key ?? newId('w', (taken) => registry.has(taken)),
    nodeId,
    harness,
    provider,
    scope,
    refusedModels: [...new Set([...(earlier?.refusedModels ?? []), ...names])],
    opensAt: opening.opensAt,
    isKnown: opening.isKnown,
    failedOpenings,
    announcedFor: opening.isKnown ? (announced?.announcedFor ?? opening.opensAt) : 0,
    alert: sentence(
      `The usage limit of ${provider} on node ${nodeName} ${endOf(error, now)}: ${error.message}`,
    ),
  };
  windows.insert(window, 'update');
  return { window, isNew: earlier === undefined };
}

/** An account has one window. A model that is told another time than its account has a limit of its own. */
function findWindow(
  ofProvider: UsageWindow[],
  names: (string | null)[],
  { scope = 'provider', resetsAt }: TurnError,
  now: number,
): { scope: LimitScope; earlier: UsageWindow | undefined } {
  const hasRefused = ({ refusedModels }: UsageWindow): boolean =>
    names.some((name) => refusedModels.includes(name));
  const ofModel = ofProvider.find((window) => window.scope === 'model' && hasRefused(window));
  const ofAccount = ofProvider.find((window) => window.scope !== 'model');
  const endsApart =
    ofAccount?.isKnown &&
    ofAccount.opensAt > now &&
    !hasRefused(ofAccount) &&
    Math.abs(Date.parse(resetsAt ?? '') - ofAccount.opensAt) >= SAME_LIMIT_MS;
  return scope === 'model' || endsApart
    ? { scope: 'model', earlier: ofModel }
    : { scope, earlier: ofAccount };
}

/** A call that was under way changes nothing, unless it names a time where there was none, or a later one. */
function replaces(told: Opening, earlier: Opening): boolean {
  return told.isKnown && (!earlier.isKnown || told.opensAt > earlier.opensAt);
}

function endOf({ resetsAt }: TurnError, now: number): string {
  const isFarOff = resetsAt !== undefined && Date.parse(resetsAt) > now + SAME_LIMIT_MS;
  return isFarOff ? `is said to last until ${formatTime(resetsAt)}` : 'has no known end';
}
