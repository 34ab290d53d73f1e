import { plural, sentence } from '../../../protocol/text.js';
import type { Projections } from '../events/projections.js';
import type { Outbox } from '../outbox/outbox.js';
import type { Alerts } from './alerts.js';

const REPORT_IT = "This is a fault in Hal. Please report it, with the error from the supervisor's log.";

/** Shows the supervisor's own faults: a projection that has thrown, and outbox rows that are set aside. */
export function alertOnFaults({
  alerts,
  outbox,
  projections,
}: {
  alerts: Alerts;
  outbox: Outbox;
  projections: Projections;
}): void {
  projections.changes.on('failed', (name, problem) =>
    alerts.raise(`projection/${name}`, {
      message: sentence(`The supervisor could not apply an event to its ${name}: ${problem}`),
      hint: `The event is kept, and is applied again. ${REPORT_IT}`,
    }),
  );
  projections.changes.on('caughtUp', (name, _event, isUpToDate) => {
    if (isUpToDate) alerts.clear(`projection/${name}`);
  });

  outbox.changes.on('setAside', (kinds) => {
    alerts.clearOthers(
      'outbox/',
      kinds.map(({ kind }) => `outbox/${kind}`),
    );
    for (const { kind, count, problem } of kinds)
      alerts.raise(`outbox/${kind}`, {
        message: sentence(
          `The supervisor has set aside ${plural(count, `${kind} task`)} after this error: ${problem}`,
        ),
        hint: `Each is tried again every hour, and at the next start. ${REPORT_IT}`,
      });
  });
}
