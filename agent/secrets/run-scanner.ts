import { gunzipSync } from 'node:zlib';
import { execa } from 'execa';
import { timeoutSignal } from '../../platform/awake-clock.js';
import { HalError } from '../../protocol/errors.js';
import { Scan } from '../../protocol/records/secrets.js';
import { oneLine, sentence } from '../../protocol/text.js';
import type { SecretScanOptions } from './scanner/scan.js';

/** scanner/main.ts, as the build has bundled and packed it. */
declare const SECRETS_SCANNER_GZIP: string;

/** Well below the activity's timeout. */
const TIME_LIMIT_MS = 4 * 60_000;

/** Throws if the scan cannot finish, so that nothing passes unscanned. */
export async function scanForSecrets(options: SecretScanOptions): Promise<Scan> {
  const { failed, isCanceled, stdout, stderr } = await execa(process.execPath, ['--input-type=module'], {
    input: gunzipSync(Buffer.from(SECRETS_SCANNER_GZIP, 'base64')),
    ipcInput: options,
    cancelSignal: timeoutSignal(TIME_LIMIT_MS),
    reject: false,
  });
  if (!failed) return Scan.parse(JSON.parse(stdout));

  throw new HalError(
    'checkout_failed',
    sentence(
      `The secrets scan of ${options.directory} ${isCanceled ? 'took too long' : `failed: ${oneLine(stderr, 400)}`}`,
    ),
    'Mend the repository, or name large generated folders in `secrets_allowed_in`. Then try again.',
  );
}
