import { HalError } from '../../../protocol/errors.js';
import { runModelChanged, usageLimited } from '../../../protocol/events/index.js';
import { formatClock } from '../../../protocol/format.js';
import { USAGE_LIMIT } from '../../../protocol/temporal/index.js';
import { modelsOn, type RunServices, type StoredRun } from '../../runs/index.js';
import { providerOfModel, type UsageTables, type UsageWait, type UsageWindow } from './tables.js';

function isAbout(window: UsageWindow, model: string | null): boolean {
  return window.model === model || window.modelName === model;
}

function covers(window: UsageWindow, model: string | null): boolean {
  return (
    isAbout(window, model) ||
    (!window.perModel && model !== null && providerOfModel(model) === window.provider)
  );
}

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

  /** Gives why the run is held, if it is. Call it inside a transaction. */
  route(run: StoredRun): string | undefined {
    const { runs, waits } = this.deps;
    const [closed, detour] = [this.closedOn(run), this.fallbackOf(run)];
    const ownModel = detour ? detour.ownModel : run.model;
    const window = closed.find((candidate) => covers(candidate, ownModel));
    if (!window) {
      waits.delete({ runId: run.id });
      // A harness keeps a session's last model, so its default has to be named.
      if (detour) this.switchModel(run, ownModel ?? detour.ownModelName, 'Its usage limit has ended.');
      runs.lifecycle.keepHold(run.id, USAGE_LIMIT, null);
      return undefined;
    }

    this.announce(window, run);
    const { fallback_model: fallback = null } = modelsOn(run.harness, runs.configOf(run.project));
    // Another model of the same provider may have a limit of its own, so it gets a try.
    const fallbackWindow = closed.find((other) => (other === window ? isAbout : covers)(other, fallback));
    const wait = { runId: run.id, ownModel, ownModelName: detour?.ownModelName ?? window.modelName };
    if (fallback !== null && !fallbackWindow) {
      waits.insert({ ...wait, windowKey: window.key, fallback }, 'update');
      this.switchModel(run, fallback, describe(window));
      runs.lifecycle.keepHold(run.id, USAGE_LIMIT, null);
      return undefined;
    }

    const first =
      fallback !== null && fallbackWindow && fallbackWindow.opensAt < window.opensAt
        ? fallbackWindow
        : window;
    waits.insert({ ...wait, windowKey: first.key, fallback: detour?.fallback ?? null }, 'update');
    const detail = `${describe(first)} The run goes on by itself, and \`resume\` tries now.`;
    runs.lifecycle.keepHold(run.id, USAGE_LIMIT, { state: null, reason: USAGE_LIMIT, detail });
    return detail;
  }

  /** Lets a run come to the gate again. One on fallback_model ends its turn for that. */
  release(runId: string): void {
    const { runs, waits } = this.deps;
    if (waits.update({ runId }, { windowKey: null }) > 0)
      runs.lifecycle.change(runId, { holds: { [USAGE_LIMIT]: null }, signal: 'released' });
  }

  private switchModel(run: StoredRun, model: string | null, why: string): void {
    if (run.model === model) return;
    const { lifecycle } = this.deps.runs;
    lifecycle.change(run.id, { set: { model } });
    lifecycle.record(run, runModelChanged, { model, why });
  }

  /** Each team hears of a limit once, however many of its runs and nodes meet it. */
  private announce({ provider, isKnown, announcedFor }: UsageWindow, run: StoredRun): void {
    if (!isKnown) return;
    const { events, teams, runs } = this.deps;
    const key = ['usage-limit', provider, announcedFor, ...teams.namesOf([run.project])].join('/');
    const data = { provider, until: new Date(announcedFor).toISOString() };
    events.record(
      usageLimited,
      { ...runs.lifecycle.subjectOf(run), runId: undefined, sessionId: undefined, key },
      data,
    );
  }
}

function describe({ provider, opensAt, isKnown }: UsageWindow): string {
  const time = formatClock(opensAt, Date.now());
  return isKnown
    ? `The usage limit of ${provider} holds until ${time}.`
    : `The usage limit of ${provider} has no known end, so Hal waits until ${time} and tries again.`;
}
