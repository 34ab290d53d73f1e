import { step } from '../steps.js';

/** Started by a Schedule, so that a monitor elsewhere notices when the supervisor is down. */
export async function ping(): Promise<{ arrived: boolean }> {
  return { arrived: await step('Call ping_url').ping() };
}
