import {
  type CheckItem,
  describeCheck,
  type EnvReport,
  isRepositoryCheck,
} from '../../../protocol/environment/report.js';
import { describeJobEnd, type JobEnd } from '../../../protocol/events/index.js';
import { wasCutOff } from '../../nodes/index.js';

/** Only the checks of these categories count, as that of a document or a hook may have a package's name. */
const CATEGORIES_OF_PACKAGES = ['runtime', 'tool', 'native_lib', 'env_var', 'disk'];

/** It is `open` if the install was cut off, or the manifest no longer has the package. */
export type Outcome = { kind: 'installed' | 'open' } | { kind: 'failed'; detail: string };

function isAbout(name: string, check: CheckItem): boolean {
  return check.name === name && (CATEGORIES_OF_PACKAGES.includes(check.category) || isRepositoryCheck(check));
}

/** The package's check decides, not the exit status. That its need is gone proves nothing: it also goes when Hal has no install left to try. */
export function outcomeOf(name: string, report: Pick<EnvReport, 'checks'> | undefined, end: JobEnd): Outcome {
  const checks = report?.checks.filter((check) => isAbout(name, check)) ?? [];
  const failure = checks.find(({ status }) => status === 'fail');
  if (!failure) return { kind: checks.length > 0 ? 'installed' : 'open' };
  if (wasCutOff(end)) return { kind: 'open' };

  const detail = `The install of ${name} ${describeJobEnd(end)}, and its check still fails. ${describeCheck(failure)}.`;
  return { kind: 'failed', detail };
}
