import { isCertificateFailure } from '../../platform/certificates.js';
import { describeRoute } from '../../platform/proxy/rules.js';
import { codeOf, HalError, messageOf } from '../../protocol/errors.js';

const CHECK_ADDRESS = 'Check supervisor_url, and that the supervisor runs.';
const TRUST_CERTIFICATE =
  "For the supervisor's own certificate, run the line of `halctl node invite` here; an agent that no installer has set up takes supervisor_pin. For a private authority, set ca_file, and use one of the certificate's names.";

export function noLink(url: string, why: string, advice: string = CHECK_ADDRESS): HalError {
  const message = `No link to the supervisor at ${describeRoute(url)}: ${why}.`;
  return new HalError('unreachable', message, `The agent keeps trying. ${advice}`);
}

/** Explains why a connection could not be made. */
export function linkFailure(url: string, error: unknown): HalError {
  if (error instanceof HalError) return noLink(url, error.message.replace(/\.$/, ''), error.hint);
  if (codeOf(error) === 'ABORT_ERR') return noLink(url, 'it did not answer');
  return noLink(
    url,
    messageOf(error) || 'no connection',
    isCertificateFailure(error) ? TRUST_CERTIFICATE : undefined,
  );
}
