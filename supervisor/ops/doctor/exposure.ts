import { existsSync } from 'node:fs';
import { readCertificates } from '../../../platform/certificates.js';
import type { Diagnosis } from '../../../protocol/commands/index.js';
import { MAKE_TOKEN } from '../../../protocol/config/values.js';
import { isLoopback } from '../../../protocol/http/loopback.js';
import type { Node } from '../../../protocol/records/index.js';
import { listTruncated } from '../../../protocol/text.js';
import { isWeakToken } from '../../../protocol/tokens.js';
import { SERVER_TOKEN_ID } from '../../core/index.js';
import type { NodeServices } from '../../nodes/index.js';
import { fail, note, orPass } from './diagnosis.js';

const CERTIFICATE_WARNING_MS = 14 * 24 * 60 * 60_000;
const GIVE_OWN_TOKEN = 'Give each its own, from `halctl token create NAME --access node --node NODE`.';

export function examineTokens({ settings, tokens, nodes, identities }: NodeServices): Diagnosis[] {
  const { auth_token, host } = settings.config.server;
  const found = isWeakToken(auth_token)
    ? [
        fail(
          'tokens',
          'server.auth_token',
          'It is short or uniform enough to be guessed.',
          `Make another with: ${MAKE_TOKEN}`,
        ),
      ]
    : [];

  const holders = new Map<string, Node[]>();
  for (const node of nodes.list()) {
    const tokenId = identities.bindingOf(node.id)?.tokenId;
    if (tokenId !== undefined) holders.set(tokenId, [...(holders.get(tokenId) ?? []), node]);
  }
  for (const [tokenId, own] of holders) {
    const names = listTruncated(own.map(({ name }) => name));
    // As under `halctl up`, where a session can read the supervisor's files in any case.
    const isOneMachine =
      isLoopback(host) && own.length === 1 && own.every(({ address }) => isLoopback(address));
    if (tokenId === SERVER_TOKEN_ID)
      found.push(
        (isOneMachine ? note : fail)(
          'tokens',
          'server.auth_token',
          `It is shared with ${names}, where a session can read it and act as an admin.`,
          GIVE_OWN_TOKEN,
        ),
      );
    else if (own.length > 1)
      found.push(
        fail(
          'tokens',
          tokens.describe(tokenId).name,
          `It is shared by ${names}, so each can pose as the others.`,
          GIVE_OWN_TOKEN,
        ),
      );
  }
  return orPass(found, 'tokens', 'None is weak or shared.');
}

export function examineTransport({ settings, nodes, identities, ownCertificate }: NodeServices): Diagnosis[] {
  const { server, temporal, channels } = settings.config;
  const found = server.tls ? examineCertificate(server.tls.cert) : [];
  const complain = (subject: string, detail: string, fix: string): number =>
    found.push(fail('transport', subject, detail, fix));

  if (server.allow_plain_text && !isLoopback(server.host))
    complain(
      'server.allow_plain_text',
      `It takes plain text on ${server.host}, so tokens can be read on the network.`,
      'Remove that key, once each node and each login has the pin.',
    );
  if (isPlainText(server.public_url))
    complain('server.public_url', 'It is plain text, and not on loopback.', 'Use https://.');

  const exposed = nodes
    .list()
    .filter(({ id, address }) => !isLoopback(address) && identities.bindingOf(id)?.encrypted === false);
  if (exposed.length > 0)
    complain(
      'nodes',
      `These connect in plain text: ${listTruncated(exposed.map(({ name }) => name))}.`,
      'Run the line of `halctl node invite` on each again. A proxy has to send X-Forwarded-Proto.',
    );

  if (
    temporal.address !== null &&
    temporal.tls === null &&
    temporal.api_key === null &&
    isPlainText(`http://${temporal.address}`)
  )
    complain('temporal', 'The connection is plain text, and not on loopback.', 'Set temporal.tls.');
  if (isPlainText(channels.n8n?.webhook_url ?? null))
    complain('n8n', 'Its webhook is plain text, and not on loopback.', 'Use https://.');

  const pin = ownCertificate ? ` The pin of the supervisor's certificate is ${ownCertificate.pin}` : '';
  return orPass(found, 'transport', `Nothing leaves this machine in plain text.${pin}`);
}

function isPlainText(url: string | null): boolean {
  return url !== null && url.startsWith('http:') && URL.canParse(url) && !isLoopback(new URL(url).hostname);
}

function examineCertificate(file: string): Diagnosis[] {
  const fix = 'Renew it, then `halctl reload`.';
  const [certificate] = existsSync(file) ? readCertificates(file) : [];
  if (!certificate)
    return [fail('transport', 'server.tls.cert', `${file} no longer holds a certificate.`, fix)];

  const leftMs = Date.parse(certificate.validTo) - Date.now();
  if (leftMs > CERTIFICATE_WARNING_MS) return [];
  return [
    (leftMs > 0 ? note : fail)(
      'transport',
      'server.tls.cert',
      `It is valid until ${certificate.validTo}.`,
      fix,
    ),
  ];
}
