// A process of its own, so that neither its rules' memory nor their time is the agent's. The build turns this file
// into text that the agent hands to Node.
import { scan, type SecretScanOptions } from './scan.js';

process.once('message', (options: SecretScanOptions) => {
  scan(options).then(
    (found) => process.stdout.write(JSON.stringify(found), () => process.exit(0)),
    (error: unknown) => process.stderr.write(String(error), () => process.exit(1)),
  );
});
