import { continueAsNew } from '@temporalio/workflow';
import {
  PROVISION_SIGNALS,
  type ProvisionView,
  type WorkflowHandle,
} from '../../protocol/workflows/index.js';
import { activities, reads, refusalOf } from '../activities.js';
import { historyIsLong } from '../history.js';
import { Mailbox } from '../mailbox.js';
import { showDetails } from '../visibility.js';
import { decide, type Step } from './decide.js';

/** Brings one node to ready: safe fixes, then each install that an admin approves, and a check after it. */
export async function provision(handle: WorkflowHandle): Promise<void> {
  const mailbox = new Mailbox<ProvisionView>({
    name: 'the node',
    read: (summary) => reads.readProvision.executeWithOptions({ summary }, [handle]),
    signals: Object.values(PROVISION_SIGNALS),
  });

  do {
    const step = decide(await mailbox.read());
    if (step.kind === 'end') return showDetails('Nothing is left to do.');
    if (step.kind === 'wait') {
      showDetails(step.why);
      await mailbox.wait();
    } else {
      await take(step, handle).catch((error: unknown) => mailbox.waitOut(refusalOf(error)));
    }
  } while (!historyIsLong());

  return continueAsNew<typeof provision>(handle);
}

async function take(step: Exclude<Step, { kind: 'end' | 'wait' }>, handle: WorkflowHandle): Promise<unknown> {
  const { applySafeFixes, askForInstalls, startInstall, checkInstall, finishProvision } = activities;
  switch (step.kind) {
    case 'fix':
      return applySafeFixes.executeWithOptions({ summary: "Write a project's files, and check" }, [
        handle,
        step.project,
      ]);
    case 'ask':
      return askForInstalls.executeWithOptions({ summary: 'Ask an admin' }, [handle]);
    case 'install':
      return startInstall.executeWithOptions({ summary: `Install ${step.install.package}` }, [
        handle,
        step.install.approvalId,
      ]);
    case 'check':
      return checkInstall.executeWithOptions({ summary: `Check ${step.install.package} again` }, [
        handle,
        step.install.approvalId,
      ]);
    case 'finish':
      return finishProvision.executeWithOptions({ summary: 'Finish' }, [handle]);
  }
}
