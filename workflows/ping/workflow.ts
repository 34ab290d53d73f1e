import { activities } from '../activities.js';

/** Started by a Schedule, so that a monitor elsewhere notices when the supervisor is down. */
export async function ping(): Promise<{ arrived: boolean }> {
  return { arrived: await activities.ping.executeWithOptions({ summary: 'Call ping_url' }, []) };
}
