import { activities } from '../activities.js';

/** Started by a Schedule, once a day. */
export async function digest(): Promise<{ sent: boolean }> {
  return { sent: await activities.postDigest.executeWithOptions({ summary: 'Send the daily digest' }, []) };
}
