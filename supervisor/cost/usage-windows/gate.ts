import { HalError } from '../../../protocol/errors.js';
import { usageLimited } from '../../../protocol/events/index.js';
import { formatClock } from '../../../protocol/format.js';
import { USAGE_LIMIT } from '../../../protocol/temporal/index.js';
import { modelsOn, type RunServices, type StoredRun } from '../../runs/index.js';
import { covers, type UsageTables, type UsageWait, type UsageWindow } from './tables.js';

const ALERT_HINT =
  'Hal tries again every 30 minutes. `resume` tries now, and `restart --model` takes a run to another model.';

type Way =
  | 'own_model'
  | { waitsFor: UsageWindow }
  | { windowKey: string; ownModel: string; fallback: string };

/** Stands before each prompt: it gives a run the model that it can use now, or holds it. */
export class UsageGate {
  constructor(private readonly deps: RunServices & UsageTables) {}

  /** Gives the run as it is to be prompted. Throws `superseded` if it has to wait. */
  admit(runId: string): StoredRun {
    const { store, runs } = this.deps;
    const detail = store.transaction(() => this.route(runs.table.get(runId)));
    if (detail !== undefined) throw new HalError('superseded', detail);
    return runs.table.get(runId);
  }

  /** The windows that are closed on a node, the last to open first. */
  closedOn({ nodeId, harness }: Pick<StoredRun, 'nodeId' | 'harness'>): UsageWindow[] {
    const closed = this.deps.windows.all({ nodeId, harness }).filter(({ opensAt }) => opensAt > Date.now());
    return closed.toSorted((a, b) => b.opensAt - a.opensAt);
  }

  /** Its wait, if it is on fallback_model because of a limit. A person may have chosen another model since. */
  fallbackOf({ id, model }: StoredRun): UsageWait | undefined {
    return model === null ? undefined : this.deps.waits.find({ runId: id, fallback: model });
  }

  describeFallback(run: StoredRun, window: UsageWindow): string | undefined {
    const wait = this.fallbackOf(run);
    return wait && `It works on ${wait.fallback} in place of ${wait.ownModel}. ${describe(window)}`;
  }

  ownModelOf(run: StoredRun): string | null {
    return this.fallbackOf(run)?.ownModel ?? run.model;
  }

  /** Gives why the run is held, if it is. Call it inside a transaction. */
  route(run: StoredRun): string | undefined {
    const { runs, waits } = this.deps;
    const ownModel = this.ownModelOf(run);
    const window = this.closedOn(run).find((candidate) => covers(candidate, ownModel));
    if (window) this.announce(window, run);

    const way = window ? this.wayAround(window, run) : 'own_model';
    if (way === 'own_model') {
      waits.delete({ runId: run.id });
      if (ownModel !== null) runs.lifecycle.switchModel(run, ownModel, 'Its usage limit has ended.');
    } else if ('fallback' in way) {
      waits.insert({ ...way, runId: run.id, fallbackError: null }, 'update');
      runs.lifecycle.switchModel(run, way.fallback, describe(this.deps.windows.get({ key: way.windowKey })));
    } else {
      return this.hold(run, way.waitsFor);
    }
    runs.lifecycle.keepHold(run.id, USAGE_LIMIT, null);
    return undefined;
  }

  /** Gives the hold's detail. */
  hold(run: StoredRun, window: UsageWindow): string {
    const { runs, waits } = this.deps;
    const { ownModel = null, fallback = null, fallbackError = null } = this.fallbackOf(run) ?? {};
    waits.insert({ runId: run.id, windowKey: window.key, ownModel, fallback, fallbackError }, 'update');
    const failure = fallbackError === null ? '' : ` Its fallback_model has failed. ${fallbackError}`;
    const detail = `${describe(window)} The run goes on by itself, and \`resume\` tries now.${failure}`;
    runs.lifecycle.keepHold(run.id, USAGE_LIMIT, { state: null, reason: USAGE_LIMIT, detail });
    return detail;
  }

  /** Lets a run come to the gate again. One on fallback_model ends its turn for that. */
  release(runId: string): void {
    const { runs, waits } = this.deps;
    if (waits.update({ runId }, { windowKey: null }) > 0)
      runs.lifecycle.change(runId, { holds: { [USAGE_LIMIT]: null }, signal: 'released' });
  }

  clearAlerts(windowKey: string): void {
    this.deps.alerts.clearOthers(alertPrefix(windowKey));
  }

  private wayAround(window: UsageWindow, run: StoredRun): Way {
    const { runs, sessions } = this.deps;
    const ownModel = this.ownModelOf(run);
    const { fallback_model: fallback } = modelsOn(run.harness, runs.configOf(run.project));
    const hasFailed = fallback === run.model && Boolean(this.fallbackOf(run)?.fallbackError);
    if (fallback === undefined || hasFailed) return { waitsFor: window };

    // Another model of the same account may have a limit of its own, so it gets a try.
    const ofFallback = this.closedOn(run).find(
      (other) =>
        other.refusedModels.includes(fallback) || (covers(other, fallback) && !covers(other, ownModel)),
    );
    if (ofFallback) return { waitsFor: ofFallback.opensAt < window.opensAt ? ofFallback : window };

    // A harness keeps a session's last model, so the return has to name its default. Only a refused call tells that name.
    const error = run.sessionId === null ? null : sessions.viewOf(run.sessionId).turn?.error;
    const returnsTo = ownModel ?? error?.model;
    if (returnsTo !== undefined) return { windowKey: window.key, ownModel: returnsTo, fallback };
    return error?.cause === 'usage_limit' ? { waitsFor: window } : 'own_model';
  }

  /** Each team hears of a limit once, however many of its runs meet it. */
  private announce(window: UsageWindow, run: StoredRun): void {
    const { events, alerts, runs } = this.deps;
    const { provider, announcedFor } = window;
    const teams = this.deps.teams.namesOf([run.project]);
    if (!window.isKnown)
      return alerts.raise(
        alertPrefix(window.key) + teams.join('/'),
        { message: window.alert, hint: ALERT_HINT },
        { teams },
      );

    const key = ['usage-limit', provider, announcedFor, ...teams].join('/');
    const data = { provider, until: new Date(announcedFor).toISOString() };
    events.record(
      usageLimited,
      { ...runs.lifecycle.subjectOf(run), runId: undefined, sessionId: undefined, key },
      data,
    );
  }
}

function alertPrefix(windowKey: string): string {
  return `usage_limit/${windowKey}/`;
}

function describe({ provider, opensAt, isKnown }: UsageWindow): string {
  const time = formatClock(opensAt, Date.now());
  return isKnown
    ? `The usage limit of ${provider} holds until ${time}.`
    : `The usage limit of ${provider} has no known end, so Hal waits until ${time} and tries again.`;
}
