import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { resolveRealPath } from '../../../platform/paths.js';
import { AGENT_MD } from '../../../protocol/environment/names.js';
import type { Fix } from '../../../protocol/environment/report.js';
import type { ProjectSpec } from '../../../protocol/environment/spec.js';
import { BLANK_NOTES, ContextFolder } from '../../repository/notes/index.js';
import { type Finding, finding } from '../finding.js';
import { mayWrite } from '../installs/suggestions.js';
import type { ManagedCheckout } from './managed-checkout.js';
import { checkManagedFile, OUTSIDE_PROJECT } from './managed-file.js';

export async function checkAgentMd({ agentMd }: ProjectSpec, checkout: ManagedCheckout): Promise<Finding> {
  return checkManagedFile(
    { category: 'agent_config', name: AGENT_MD, file: AGENT_MD, content: agentMd },
    checkout,
  );
}

export const NOTE_FILES = Object.keys(BLANK_NOTES);

/** Sessions write the notes, so only a missing one is drift. */
export function checkNote(name: string, { contextFolder }: ProjectSpec, checkout: ManagedCheckout): Finding {
  const file = `${contextFolder}/${name}`;
  const subject = { category: 'context', name: file, expected: 'present' };
  if (!checkout.contains(file)) return finding(subject, 'fail', OUTSIDE_PROJECT);
  if (existsSync(checkout.pathOf(file))) return finding(subject, 'pass', 'present');

  const drift = { file, type: 'missing', detail: 'Provisioning writes it.' } as const;
  if (!mayWrite(checkout.pathOf(file)))
    return finding(subject, 'fail', 'missing, and the agent may not write it', { drift });
  const plan: Fix = { file, action: 'create' };
  const apply = async (): Promise<Fix> => {
    await new ContextFolder({ directory: checkout.directory, contextFolder }).addBlank(name);
    return plan;
  };
  return finding(subject, 'fail', 'missing', { drift, fixes: [{ plan, apply }] });
}

export async function checkDoc(
  { name, content }: ProjectSpec['docs'][number],
  checkout: ManagedCheckout,
): Promise<Finding> {
  const file = `docs/${name}`;
  const subject = { category: 'docs', name, expected: 'present' };
  const found = [file, name].find((path) => existsSync(checkout.pathOf(path)));

  // A copy at the top of the repository is not managed by Hal.
  if (content !== null && found !== name)
    return checkManagedFile({ category: 'docs', name, file, content }, checkout);
  if (found) return finding(subject, 'pass', found);
  const detail = `Commit it, or put it in templates/${file} beside the manifest.`;
  return finding(subject, 'fail', `missing, and there is no templates/${file}`, {
    drift: { file, type: 'missing', detail },
  });
}

export async function checkHook(
  { name, content }: ProjectSpec['hooks'][number],
  checkout: ManagedCheckout,
): Promise<Finding> {
  const { hooksFolder } = checkout;
  const managed = {
    category: 'git',
    name,
    file: checkout.nameOf(join(hooksFolder, name)),
    content,
    isHook: true,
  };
  const shared = [hooksFolder, managed.file].find((path) => !checkout.contains(path, managed));
  if (shared === undefined) return checkManagedFile(managed, checkout);

  // Other repositories may run that hook too.
  const actual = `not installed, as git takes it from ${resolveRealPath(checkout.pathOf(shared))}, outside the project`;
  return finding({ category: 'git', name, expected: 'installed' }, 'warn', actual);
}
