import type { CheckItem, Drift, Fix } from '../../protocol/environment/report.js';

/** What one check found, and what could be done about it. */
export interface Finding {
  check: CheckItem;
  drift?: Drift;
  /** In the order in which they are to be applied. */
  fixes?: { plan: Fix; apply(): Promise<Fix> }[];
  /** What an admin could mend, with Hal's own command for it if there is one. */
  missing?: {
    package: string;
    suggestion: string | null;
    /** Stands for `actual` where that varies by itself, which is no reason to ask again. */
    stableActual?: string;
  };
  /** What would be lacking, had the probe answered in time and failed. */
  missingIfFailed?: Finding['missing'];
}

export function finding(
  subject: Pick<CheckItem, 'category' | 'name' | 'expected'>,
  status: CheckItem['status'],
  actual: string,
  remedies: Omit<Finding, 'check'> = {},
): Finding {
  return { check: { ...subject, actual, status }, ...remedies };
}
