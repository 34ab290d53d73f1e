import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { backupPathOf, isExecutable, readTextIfPresent } from '../../../platform/files.js';
import type { CheckItem, Drift, Fix } from '../../../protocol/environment/report.js';
import { type Finding, finding } from '../finding.js';
import { mayWrite } from '../installs/suggestions.js';
import { hashOf, type ManagedCheckout } from './managed-checkout.js';

export const OUTSIDE_PROJECT = 'a symbolic link leads it out of the project';

/** A file whose content the manifest decides. */
export interface ManagedFile {
  category: string;
  name: string;
  /** Relative to the project's directory. */
  file: string;
  content: string;
  isHook?: boolean;
}

const FIX_BY_DRIFT: Record<
  Drift['type'],
  { status: CheckItem['status']; action: Fix['action']; detail: string }
> = {
  missing: { status: 'fail', action: 'create', detail: 'Provisioning writes it.' },
  outdated: { status: 'warn', action: 'update', detail: 'Hal wrote it, and its template has changed since.' },
  modified: {
    status: 'warn',
    action: 'replace',
    detail: 'Hal did not write this. Only --force replaces it.',
  },
};

function shortHash(text: string): string {
  return `sha256 ${hashOf(text).slice(0, 12)}`;
}

function driftOf(
  { file, content, isHook }: ManagedFile,
  checkout: ManagedCheckout,
): Drift['type'] | undefined {
  const found = readTextIfPresent(checkout.pathOf(file));
  if (found === undefined) return 'missing';
  if (hashOf(found) !== hashOf(content)) return checkout.wasWritten(file, found) ? 'outdated' : 'modified';

  // A clone may already have this content. Recording it tells `outdated` from `modified` later.
  checkout.recordWritten(file, content);
  return isHook && !isExecutable(checkout.pathOf(file)) ? 'outdated' : undefined;
}

async function apply(managed: ManagedFile, plan: Fix, checkout: ManagedCheckout): Promise<Fix> {
  const { file, content, isHook } = managed;
  const type = driftOf(managed, checkout);
  if (type && FIX_BY_DRIFT[type].action !== plan.action) throw new Error('it has just been changed');

  const copy = plan.action === 'replace' ? backupPathOf(file) : undefined;
  if (copy) await checkout.write(copy, readFileSync(checkout.pathOf(file)), 0o600);
  // Record first, or a crash would leave Hal's file looking like a person's.
  checkout.recordWritten(file, content);
  await checkout.write(file, content, isHook ? 0o755 : 0o644);
  return copy ? { ...plan, copy } : plan;
}

/** Stops excluding a file that a person edited: no commit or snapshot would hold it, and a pull would overwrite it. */
async function exclusionFixes(
  file: string,
  type: Drift['type'] | undefined,
  checkout: ManagedCheckout,
): Promise<NonNullable<Finding['fixes']>> {
  const fix = (action: Fix['action'], change: () => void | Promise<void>): NonNullable<Finding['fixes']> => {
    const plan = { file, action };
    return [{ plan, apply: () => Promise.resolve(change()).then(() => plan) }];
  };
  if (type === 'modified' && checkout.hasOwnExcludeRule(file))
    return fix('unexclude', () => checkout.unexclude(file));
  if (type === undefined && (await checkout.needsExcludeRule(file)))
    return fix('exclude', () => checkout.exclude(file));
  return [];
}

export async function checkManagedFile(managed: ManagedFile, checkout: ManagedCheckout): Promise<Finding> {
  const { category, name, file, content } = managed;
  const subject = { category, name, expected: shortHash(content) };
  if (!checkout.contains(file, managed)) return finding(subject, 'fail', OUTSIDE_PROJECT);

  const type = driftOf(managed, checkout);
  const fixes = await exclusionFixes(file, type, checkout);
  if (type === undefined) return finding(subject, 'pass', subject.expected, { fixes });

  const { status, action, detail } = FIX_BY_DRIFT[type];
  const drift = { file, type, detail };
  if (!mayWrite(dirname(checkout.pathOf(file))))
    return finding(subject, status, `${type}, and the agent may not write it`, { drift, fixes });
  const plan = { file, action };
  return finding(subject, status, type, {
    drift,
    fixes: [...fixes, { plan, apply: () => apply(managed, plan, checkout) }],
  });
}
