import { sha256 } from '../../../platform/hash.js';
import { nearestFolder } from '../../../platform/repository.js';
import { shellLine } from '../../../platform/shell.js';
import { REPOSITORY } from '../../../protocol/environment/names.js';
import {
  type CheckItem,
  describeCheck,
  type EnvReport,
  isRepositoryCheck,
  type Need,
} from '../../../protocol/environment/report.js';
import { installCommandOf, type ProjectSpec } from '../../../protocol/environment/spec.js';
import { splitShellCommands } from '../../../protocol/permissions/shell.js';
import type { Finding } from '../finding.js';
import type { Prober } from '../probes/prober.js';
import { isRoot, mayWrite } from './suggestions.js';

const USES_SUDO = /^(\w+=\S* )*(\S*\/)?sudo /;
const NEEDS_ROOT = /^(\w+=\S* )*(\S*\/)?(apt|apt-get|dpkg|dnf|yum|zypper|pacman|apk|snap) /;

/** Clones and manifest commands depend on the directory. Hal's own suggestions do not, so projects share their approval. */
function isProjectSpecific(name: string, spec: ProjectSpec | null): boolean {
  return name === REPOSITORY || installCommandOf(spec, name) !== undefined;
}

/** The job for an install. A manifest's command runs only in the project's directory. */
export function installJobOf(
  name: string,
  command: string,
  { spec, directory }: { spec: ProjectSpec | null; directory: string },
): { command: string; directory: string } {
  const folder = nearestFolder(directory);
  if (folder === directory || installCommandOf(spec, name) === undefined)
    return { command, directory: folder };

  // Done inside the job, so that a failure is reported like any other.
  const enter = `${shellLine(['mkdir', '-p', directory])} && ${shellLine(['cd', directory])} || exit`;
  return { command: `${enter}\n${command}`, directory: folder };
}

function digestOf(value: unknown): string {
  return sha256(JSON.stringify(value), 32);
}

const NO_SUDO =
  'The agent cannot use sudo without a password, so this will fail. Run it yourself, or install the agent with --allow-sudo.';
const SUDO_TIMED_OUT = 'sudo does not answer, so this may fail.';

/** The privilege that the agent lacks for a command, as far as can be told without running it. */
export async function missingPrivilege(
  command: string,
  prober: Prober,
  root: boolean = isRoot(),
): Promise<string | null> {
  const commands = splitShellCommands(command);
  if (commands.some((part) => USES_SUDO.test(part))) {
    const sudo = prober.find('sudo');
    const outcome = sudo && (await prober.run(sudo, ['-n', 'true'])).outcome;
    if (outcome === 'ok') return null;
    return outcome === 'late' ? SUDO_TIMED_OUT : NO_SUDO;
  }
  if (root || !commands.some((part) => NEEDS_ROOT.test(part))) return null;
  return 'This takes root, which the agent is not, so it will fail. Run it yourself, or put sudo into the command.';
}

/** The needs among the findings, one for each package. The manifest's command wins over Hal's suggestion. */
export async function needsOf(
  findings: Finding[],
  { spec, directory }: { spec: ProjectSpec | null; directory: string },
  prober: Prober,
): Promise<Pick<EnvReport, 'needs' | 'unanswered'>> {
  const hasRepository = findings.some(({ check }) => isRepositoryCheck(check) && check.status === 'pass');

  async function needOf(check: CheckItem, missing: NonNullable<Finding['missing']>): Promise<Need> {
    const name = missing.package;
    const command = installCommandOf(spec, name) ?? missing.suggestion;
    const cannotClone =
      name === REPOSITORY &&
      !mayWrite(directory) &&
      `The agent may not write to ${directory}, so this will fail.`;

    return {
      package: name,
      reason: describeCheck(check),
      command,
      obstacle: command && (cannotClone || (await missingPrivilege(command, prober))),
      // Before the clone, the command could leave files that make `git clone` fail.
      awaitsRepository: !hasRepository && name !== REPOSITORY && isProjectSpecific(name, spec),
      digest: digestOf([name, command, isProjectSpecific(name, spec) && directory]),
      evidence: digestOf([check.expected, missing.stableActual ?? check.actual]),
    };
  }

  const needs = new Map<string, Need>();
  const unanswered: Need[] = [];
  for (const { check, missing, possiblyMissing } of findings) {
    if (missing && !needs.has(missing.package)) needs.set(missing.package, await needOf(check, missing));
    if (possiblyMissing) unanswered.push(await needOf(check, possiblyMissing));
  }
  unanswered.push(...[...needs.values()].filter(({ obstacle }) => obstacle === SUDO_TIMED_OUT));
  return { needs: [...needs.values()], unanswered };
}
