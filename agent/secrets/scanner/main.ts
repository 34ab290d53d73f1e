// The scanner's entry point. It runs as a child process, so that its rules cost the agent neither memory nor time. The
// build embeds it in the agent as text.
import { scan, type SecretScanOptions } from './scan.js';

process.once('message', (options: SecretScanOptions) => {
  scan(options).then(
    (found) => process.stdout.write(JSON.stringify(found), () => process.exit(0)),
    (error: unknown) => process.stderr.write(String(error), () => process.exit(1)),
  );
});
