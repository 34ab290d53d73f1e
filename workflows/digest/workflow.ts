import { step } from '../steps.js';

/** Started by a Schedule, once a day. */
export async function digest(): Promise<{ sent: boolean }> {
  return { sent: await step('Send the daily digest').postDigest() };
}
