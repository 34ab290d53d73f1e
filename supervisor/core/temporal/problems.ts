// Puts what Temporal's libraries report into a cause and a fix.

import { HalError } from '../../../protocol/errors.js';
import { oneLine, sentence } from '../../../protocol/text.js';
import { SEARCH_ATTRIBUTES } from '../../../protocol/temporal/index.js';
import type { Endpoint } from './endpoint.js';

const MEANWHILE = 'Until then nothing is resumed, checked or started; reads and `kill` work.';

interface Diagnosis {
  what: string;
  fix: string;
}

const EMBEDDED: Diagnosis = {
  what: 'does not answer',
  fix:
    "It is the embedded server: see temporal/output.log in the supervisor's data folder. If that blames " +
    'the database, stop the supervisor and delete temporal/temporal.db: live runs carry on.',
};

const UNREACHABLE: Diagnosis = {
  what: 'cannot be reached',
  fix: 'Start it, or check temporal.address and temporal.tls.',
};

/** The first entry that matches the error's text applies. */
const KNOWN: (Diagnosis & { sign: RegExp })[] = [
  {
    sign: /UNAUTHENTICATED|PERMISSION_DENIED/,
    what: 'refuses this supervisor',
    fix: 'Check temporal.api_key, temporal.tls and temporal.namespace, then restart the supervisor.',
  },
  {
    sign: /certificate required|alert (bad certificate|unknown ca|certificate)/i,
    what: 'wants a client certificate that it trusts',
    fix: 'Set temporal.tls.cert and temporal.tls.key to one, then restart the supervisor.',
  },
  {
    sign: /certificate|altnames/i,
    what: 'has a certificate that this supervisor does not trust',
    fix: 'Check temporal.tls.ca and temporal.tls.server_name, then restart the supervisor.',
  },
  {
    sign: /wrong version number|packet length too long/i,
    what: 'does not speak TLS',
    fix: 'Check temporal.address, or remove temporal.tls and temporal.api_key, then restart the supervisor.',
  },
];

export function clientProblem(report: string, endpoint: Endpoint): HalError {
  if (endpoint.retentionDays !== null) return outage(EMBEDDED, report, endpoint);
  if (/NOT_FOUND/.test(report)) return outage(missingNamespace(endpoint), '', endpoint);
  return outage(KNOWN.find(({ sign }) => sign.test(report)) ?? UNREACHABLE, report, endpoint);
}

export function workerProblem(report: string, endpoint: Endpoint): HalError {
  const fix =
    "Check that the server's certificate lists its host as an alternative name, and that this supervisor may poll task queues.";
  const diagnosis = { what: "answers, but the supervisor's worker cannot use it", fix };
  return outage(endpoint.retentionDays === null ? diagnosis : EMBEDDED, report, endpoint);
}

export function missingAttributes({ namespace }: Endpoint): HalError {
  return new HalError(
    'temporal_unavailable',
    `Temporal's namespace "${namespace}" lacks Hal's search attributes, so its UI cannot filter by them. Runs are not affected.`,
    `Add ${Object.values(SEARCH_ATTRIBUTES).join(', ')} to it as Keyword attributes.`,
  );
}

function missingNamespace({ namespace }: Endpoint): Diagnosis {
  return {
    what: `has no namespace "${namespace}"`,
    fix: `Create it with \`temporal operator namespace create --namespace ${namespace}\`, or correct temporal.namespace.`,
  };
}

function outage({ what, fix }: Diagnosis, report: string, { connection }: Endpoint): HalError {
  const cause = report ? `${what}: ${oneLine(report, 300)}` : what;
  return new HalError(
    'temporal_unavailable',
    sentence(`Temporal at ${connection.address} ${cause}`),
    `${fix} ${MEANWHILE}`,
  );
}
