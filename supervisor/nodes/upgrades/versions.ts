import semver from 'semver';
import { VERSION } from '../../../platform/version.js';

export const NO_LAUNCHER =
  'Its agent was not started with --upgradable, as the installer does. Upgrade it as you installed it.';

/** An upgrade would take such a node back, and an older agent may not open its data folder. */
export function isNewerThanSupervisor(version: string): boolean {
  return semver.valid(version) !== null && semver.gt(version, VERSION);
}
