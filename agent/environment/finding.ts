import type { CheckItem, Drift, Fix } from '../../protocol/environment/report.js';

/** What one check found, and what could be done about it. */
export interface Finding {
  check: CheckItem;
  drift?: Drift;
  /** In order of application. */
  fixes?: { plan: Fix; apply(): Promise<Fix> }[];
  /** What an admin could install, with Hal's suggested command if it has one. */
  missing?: {
    package: string;
    suggestion: string | null;
    /** Replaces `actual` where that fluctuates, as free space does, so that an admin is not asked again. */
    stableActual?: string;
  };
  /** For a probe that timed out: what would be missing if it had failed. */
  possiblyMissing?: Finding['missing'];
}

export function finding(
  subject: Pick<CheckItem, 'category' | 'name' | 'expected'>,
  status: CheckItem['status'],
  actual: string,
  remedies: Omit<Finding, 'check'> = {},
): Finding {
  return { check: { ...subject, actual, status }, ...remedies };
}
