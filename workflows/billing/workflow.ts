import { sleep } from '@temporalio/workflow';
import type { BillingInput, BillReading } from '../../activities/index.js';
import { step } from '../steps.js';
import { reactionTo } from './decide.js';

/** Started by a Schedule for each provider. After a long downtime it catches up in several readings. */
export async function billing(input: BillingInput): Promise<BillReading> {
  for (;;) {
    const reading = await readPatiently(input);
    if (reading.result !== 'stored' || !reading.hasMore) return reading;
  }
}

async function readPatiently({ provider, everyMs }: BillingInput): Promise<BillReading> {
  for (let failures = 1; ; failures++) {
    const reading = await step('Read the bill').readBill(provider);
    if (reading.result !== 'failed') return reading;

    const { reports, waitMs, triesAgain } = reactionTo(reading.problem, failures, everyMs);
    if (reports) await step('Mark the bill as stale').reportBillProblem(provider, reading.problem);
    if (waitMs > 0) await sleep(waitMs, { summary: 'Wait for the provider' });
    if (!triesAgain) return reading;
  }
}
