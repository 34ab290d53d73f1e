// Runs inside opencode. The build turns this file into text that the agent writes to its data folder.
// opencode calls every export as a plugin, so there is only one.

import { SESSION_MARK } from '../port.js';

interface Hooks {
  'shell.env'(input: { sessionID?: string }, output: { env: Record<string, string> }): Promise<void>;
}

export async function Hal(): Promise<Hooks> {
  return {
    async 'shell.env'({ sessionID }, { env }) {
      env[SESSION_MARK] = sessionID ?? '';
      env.OPENCODE_SERVER_PASSWORD = '';
    },
  };
}
