import { continueAsNew } from '@temporalio/workflow';
import type { InstallView, ProvisionView, WorkflowHandle } from '../../protocol/temporal/index.js';
import { historyIsLong } from '../history.js';
import { Mailbox } from '../mailbox.js';
import { refusalOf, step } from '../steps.js';
import { showDetails } from '../visibility.js';
import { decide, type Step } from './decide.js';

type ProvisionInput = WorkflowHandle & { node: string; projects: string[] };
type Installs = (Omit<InstallView, 'state'> & { isInstalled: boolean })[];

/** Brings one node to ready: safe fixes, then each install that an admin approves, and a check after it. */
export async function provision(input: ProvisionInput, installs: Installs = []): Promise<Installs> {
  const mailbox = new Mailbox();
  const { node } = input;
  // After `approve`, this is what confirms it in SQLite.
  const read = (): Promise<ProvisionView> =>
    mailbox.readView(`Read what ${node} lacks`, (steps) => steps.readProvision(input));

  async function take(next: Exclude<Step, { kind: 'end' | 'wait' }>): Promise<ProvisionView> {
    switch (next.kind) {
      case 'fix': {
        const title = `Write the files of ${next.project} on ${node}, and check`;
        return step(title).applySafeFixes(input, next.project);
      }
      case 'ask':
        return step(`Ask an admin about ${next.needs.join(', ')}`).askForInstalls(input);
      case 'install': {
        const { approvalId, approvedBy, command } = next.install;
        const title = `Install ${next.install.package}, as ${approvedBy} has approved: \`${command}\``;
        return step(title).startInstall(input, approvalId);
      }
      case 'check': {
        const { state: _, ...install } = next.install;
        const title = `Check ${install.package} on ${node} again`;
        const checked = await step(title).checkInstall(input, next.install);
        installs.push({ ...install, isInstalled: checked.isInstalled });
        return checked;
      }
      case 'finish': {
        const outcomes = installs.map(
          (install) => `${install.package} is ${install.isInstalled ? 'installed' : 'still missing'}`,
        );
        return step(`Finish: ${outcomes.join(', ') || 'nothing was installed'}`).finishProvision(input);
      }
    }
  }

  for (let view = await read(); ;) {
    const next = decide(view);
    if (next.kind === 'end') return installs;
    if (historyIsLong()) return continueAsNew<typeof provision>(input, installs);

    if (next.kind === 'wait') showDetails(next.why);
    const advancing = next.kind === 'wait' ? mailbox.wait().then(read) : mailbox.read(() => take(next));
    view = await advancing.catch((error: unknown) => mailbox.waitOut(refusalOf(error)).then(read));
  }
}
