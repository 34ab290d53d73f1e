import { plural, sentence } from '../../../protocol/text.js';
import type { Capability } from '../capability.js';
import { projectionCaughtUp, projectionFailed } from '../events/projector.js';
import { on } from '../hooks.js';
import { rowsSetAside } from '../outbox/outbox.js';
import type { SetAside } from '../outbox/table.js';
import type { Alerts } from './alerts.js';

const REPORT_IT = "This is a fault in Hal. Please report it, with the error from the supervisor's log.";

/** Shows the supervisor's own faults: a projection that has thrown, and outbox rows that are set aside. */
export function alertOnFaults(alerts: Alerts): Capability {
  return {
    hookHandlers: [
      on(projectionFailed, (name, problem) =>
        alerts.raise(`projection/${name}`, {
          message: sentence(`The supervisor could not apply an event to its ${name}: ${problem}`),
          hint: `The event is kept, and is applied again. ${REPORT_IT}`,
        }),
      ),
      on(projectionCaughtUp, (name, _event, isUpToDate) => {
        if (isUpToDate) alerts.clear(`projection/${name}`);
      }),
      on(rowsSetAside, (kinds) => alerts.replaceAll('outbox/', kinds.map(setAsideAlert))),
    ],
  };
}

function setAsideAlert({ kind, count, problem }: SetAside): { key: string; message: string; hint: string } {
  const message = `The supervisor has set aside ${plural(count, `${kind} task`)} after this error: ${problem}`;
  return {
    key: kind,
    message: sentence(message),
    hint: `Each is tried again every hour, and at the next start. ${REPORT_IT}`,
  };
}
