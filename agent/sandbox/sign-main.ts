// Takes gpg's place for git in a sandbox, where no key is in reach. The agent signs the commit outside.
import { text } from 'node:stream/consumers';
import { callAgent } from '../harness/plugin-runtime/agent-client.js';

const [endpointFile = '', ...gpgArguments] = process.argv.slice(2);
try {
  if (!gpgArguments.includes('-bsau')) throw new Error('No signature can be verified in the sandbox.');
  process.stdout.write(await callAgent(endpointFile, { kind: 'sign', commit: await text(process.stdin) }));
  // git looks for this line of gpg's.
  process.stderr.write('\n[GNUPG:] SIG_CREATED \n');
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
