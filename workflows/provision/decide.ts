import type { InstallView, ProvisionView } from '../../protocol/temporal/index.js';

export type Step =
  | { kind: 'end' }
  | { kind: 'fix'; project: string }
  | { kind: 'ask'; needs: string[] }
  | { kind: 'install' | 'check'; install: InstallView }
  | { kind: 'wait'; why: string }
  | { kind: 'finish' };

/** What provisioning does next. Each package goes its own way, but only one is installed at a time. */
export function decide({ over, projectsToFix, unasked, installs }: ProvisionView): Step {
  const inState = (wanted: InstallView['state']): InstallView[] =>
    installs.filter(({ state }) => state === wanted);
  if (over) return { kind: 'end' };

  const [ended] = inState('ended');
  if (ended) return { kind: 'check', install: ended };
  if (projectsToFix[0] !== undefined) return { kind: 'fix', project: projectsToFix[0] };
  if (unasked.length > 0) return { kind: 'ask', needs: unasked };

  const [running] = inState('running');
  if (running) return { kind: 'wait', why: `Installing ${running.package}.` };
  // One that was sent may be running already. The rest go in the order of their checks.
  const [next] = [...inState('sent'), ...inState('approved')];
  if (next) return { kind: 'install', install: next };

  const asking = inState('asking').map((install) => `${install.package} (${install.approvalId})`);
  if (asking.length > 0)
    return { kind: 'wait', why: `Waiting for an admin to approve ${asking.join(', ')}.` };
  const [deferred] = inState('deferred');
  return deferred
    ? { kind: 'wait', why: `Waiting for a repository to install ${deferred.package} in.` }
    : { kind: 'finish' };
}
