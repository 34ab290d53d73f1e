import type { Capability, EventLog, Store } from '../../core/index.js';
import type { Sessions } from '../../nodes/index.js';
import { judgingHandlers } from './judging.js';
import { reportHandler, type ReportParts } from './report.js';
import { summaryHandler } from './summary.js';
import { Tally } from './tally.js';

/** The commands with which a person judges runs from afar: `transcript`, `diff`, `summary` and `report`. */
export function createAccount(
  needs: Omit<ReportParts, 'tally'> & { store: Store; events: EventLog; sessions: Sessions },
): Capability {
  const { store, events, questions, runs, sessions } = needs;
  const tally = new Tally(store, events);
  return {
    commands: [
      ...judgingHandlers(runs.directory, sessions, questions),
      summaryHandler(runs, tally, questions),
      reportHandler({ ...needs, tally }),
    ],
  };
}
