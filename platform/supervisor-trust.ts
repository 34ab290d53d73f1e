// What a client makes sure of before it sends the supervisor a token.
import { X509Certificate } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { RequestOptions } from 'node:https';
import { json } from 'node:stream/consumers';
import type { ConnectionOptions } from 'node:tls';
import { API_PREFIX } from '../protocol/commands/definition.js';
import { HalError, Refusal } from '../protocol/errors.js';
import { isLoopback } from '../protocol/http/loopback.js';
import { pinOf } from './certificates.js';
import { proxyAgentFor } from './proxy/agents.js';
import { describeRoute } from './proxy/rules.js';

export interface Trust {
  pin?: string | null | undefined;
  /** A private authority's certificate, which is then the only one that is trusted. */
  ca?: string | undefined;
}

export type TlsOptions = Pick<ConnectionOptions, 'ca' | 'allowPartialTrustChain' | 'checkServerIdentity'>;

/**
 * Gives the options for connections that carry a token. It first asks with none, if the certificate has to match a pin or
 * if the supervisor may refuse plain text.
 */
export async function establishTrust(
  url: string,
  { pin, ca }: Trust,
  signal: AbortSignal,
): Promise<TlsOptions> {
  const { protocol, hostname } = new URL(url);
  const isPlainText = protocol === 'http:' || protocol === 'ws:';
  if (isPlainText && !isLoopback(hostname)) await requirePlainTextAllowed(url, signal);
  if (isPlainText || !pin) return { ca };

  const certificate = await fetchCertificate(url, signal);
  const mismatch = (shown: X509Certificate): HalError | undefined =>
    pinOf(shown) === pin
      ? undefined
      : new HalError('wrong_pin', `The certificate at ${url} does not have the pin ${pin}.`);
  const error = mismatch(certificate);
  if (error) throw error;
  // The pin says who it is, under whatever name or address it is reached.
  return {
    ca: certificate.toString(),
    allowPartialTrustChain: true,
    checkServerIdentity: (_name, { raw }) => mismatch(new X509Certificate(raw)),
  };
}

/** Only a supervisor's own refusal for another reason shows that. A proxy's redirect to https:// shows the opposite. */
async function requirePlainTextAllowed(url: string, signal: AbortSignal): Promise<void> {
  const response = await askWithoutToken(url, { signal });
  const refusal = Refusal.safeParse(await json(response).catch(() => undefined)).data?.error;
  if (refusal === undefined)
    throw answeredByOther(url, response, 'If the supervisor is behind a proxy with TLS, use https://.');
  if (refusal.code === 'plain_text') throw HalError.fromBody(refusal);
}

function answeredByOther(url: string, { statusCode }: IncomingMessage, hint: string): HalError {
  const message = `Something else than a supervisor answered at ${describeRoute(url)}, with HTTP ${statusCode}.`;
  return new HalError('unreachable', message, `No token was sent. ${hint}`);
}

async function fetchCertificate(url: string, signal: AbortSignal): Promise<X509Certificate> {
  const { TLSSocket } = await import('node:tls');
  const response = await askWithoutToken(url, { signal, rejectUnauthorized: false });
  const certificate =
    response.socket instanceof TLSSocket ? response.socket.getPeerX509Certificate() : undefined;
  response.destroy();
  if (!certificate) throw answeredByOther(url, response, 'Check that the proxy lets this machine reach it.');
  return certificate;
}

async function askWithoutToken(url: string, options: RequestOptions): Promise<IncomingMessage> {
  const address = url.replace(/^ws/, 'http') + API_PREFIX;
  const { get } = address.startsWith('https:') ? await import('node:https') : await import('node:http');
  const agent = (await proxyAgentFor(url)) ?? false;
  return new Promise((resolve, reject) => get(address, { ...options, agent }, resolve).on('error', reject));
}
