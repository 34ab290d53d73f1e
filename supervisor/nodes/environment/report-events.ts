import type { CheckItem, EnvReport } from '../../../protocol/environment/report.js';
import { envCheckFailed, envDriftDetected, envReady } from '../../../protocol/events/index.js';
import type { EventLog, Subject } from '../../core/index.js';

function failuresOf(report: EnvReport | undefined): CheckItem[] {
  return report?.checks.filter(({ status }) => status === 'fail') ?? [];
}

/** Logs only what a check finds that the one before it did not, so that an hourly check does not nag. */
export function recordNewFindings(
  events: EventLog,
  subject: Subject,
  before: EnvReport | undefined,
  now: EnvReport,
): void {
  const failures = failuresOf(now);
  const failedBefore = ({ category, name, expected }: CheckItem): boolean =>
    failuresOf(before).some(
      (old) => old.category === category && old.name === name && old.expected === expected,
    );
  if (!failures.every(failedBefore)) events.record(envCheckFailed, subject, { failures });

  const drift = now.drift.filter(
    ({ file, type }) => !before?.drift.some((old) => old.file === file && old.type === type),
  );
  if (drift.length > 0) events.record(envDriftDetected, subject, { drift });

  if (before?.status === 'missing' && now.status !== 'missing')
    events.record(envReady, subject, { status: now.status });
}
