import type { Capability } from '../capability.js';
import type { EventLog } from '../events/index.js';
import type { NodeQuestions } from '../fleet/index.js';
import type { Runs } from '../runs/index.js';
import type { Sessions } from '../sessions/index.js';
import type { Store } from '../store/index.js';
import { judgingHandlers } from './judging.js';
import { Tally } from './tally.js';
import { summaryHandler } from './summary.js';

/** The commands with which a person judges runs from afar: `transcript`, `diff` and `summary`. */
export function createAccount(needs: {
  store: Store;
  events: EventLog;
  questions: NodeQuestions;
  runs: Runs;
  sessions: Sessions;
}): Capability {
  const { store, events, questions, runs, sessions } = needs;
  return {
    commands: [
      ...judgingHandlers(runs.directory, sessions, questions),
      summaryHandler(runs, new Tally(store, events), questions),
    ],
  };
}
