import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { rejectUnknownTargets } from '../../../protocol/config/channels.js';
import type { SupervisorConfig } from '../../../protocol/config/supervisor.js';
import { rejectTeamOverlaps } from '../../../protocol/config/teams.js';
import { HalError } from '../../../protocol/errors.js';
import type { Store } from '../store/store.js';

const RELOADABLE = [
  'auto_intervention',
  'budget',
  'delegation',
  'dependencies',
  'memory',
  'projects',
  'prompts',
  'routes',
  'teams',
] as const;

export interface Differences {
  changed: string[];
  needsRestart: string[];
}

/** The config in force. Whoever uses a reloadable section reads it from here each time, or through `derive`. */
export class Settings {
  constructor(private current: SupervisorConfig) {}

  get config(): SupervisorConfig {
    return this.current;
  }

  /** Gives a function whose value is worked out once for each config. */
  derive<Value>(compute: (config: SupervisorConfig) => Value): () => Value {
    let known: { config: SupervisorConfig; value: Value } | undefined;
    return () => {
      if (known?.config !== this.current) known = { config: this.current, value: compute(this.current) };
      return known.value;
    };
  }

  /** Applies the reloadable sections. Call inside a transaction: a rollback restores the old config. */
  reload(read: SupervisorConfig, store: Store): Differences {
    const before = this.current;
    const differing = Object.entries(read)
      .filter(([section, value]) => !isDeepStrictEqual(value, Reflect.get(before, section)))
      .map(([section]) => section);
    const changed: string[] = RELOADABLE.filter((section) => differing.includes(section));

    const merged = {
      ...before,
      ...Object.fromEntries(RELOADABLE.map((section) => [section, read[section]])),
    };
    requireKnownChannels(merged);
    if (changed.length > 0) this.current = merged;
    store.afterRollback(() => (this.current = before));

    return { changed, needsRestart: differing.filter((section) => !changed.includes(section)) };
  }
}

/** `channels` is not reloadable, so new routes and teams are checked against the channels of the start. */
function requireKnownChannels(config: SupervisorConfig): void {
  const { error } = z
    .custom<SupervisorConfig>()
    .superRefine(rejectUnknownTargets)
    .superRefine(rejectTeamOverlaps)
    .safeParse(config);
  if (!error) return;

  const keys = error.issues.map(({ path }) => path.join('.'));
  throw new HalError(
    'bad_config',
    `${keys.join(', ')} cannot work with the channels that the supervisor was started with.`,
    'Restart the supervisor: `channels` is read only at the start.',
  );
}
