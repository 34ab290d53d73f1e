import { createHmac } from 'node:crypto';
import { retryAfterMs } from '../../../protocol/http/retry-after.js';
import type { N8nConfig } from '../../../protocol/config/channels.js';
import { ChannelFailure, rateLimit, REQUEST_LIMIT_MS } from './failure.js';

const DEFAULT_RETRY_SECONDS = 5;
const BAD_MESSAGE = [400, 413, 422];

export interface Delivery {
  /** The same for each try. */
  id: string;
  eventId: number | null;
  body: object;
}

export async function postToN8n({ webhook_url, secret }: N8nConfig, delivery: Delivery): Promise<void> {
  const body = JSON.stringify({ ...delivery.body, deliveryId: delivery.id });
  const headers = new Headers({ 'content-type': 'application/json', 'x-hal-delivery': delivery.id });
  if (delivery.eventId !== null) headers.set('x-hal-event-id', String(delivery.eventId));
  if (secret !== undefined)
    headers.set('x-hal-signature', `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`);

  const response = await fetchWithLogin(webhook_url, { method: 'POST', headers, body, redirect: 'manual' });
  if (!response.ok) throw failureOf(response);
}

/** `fetch` refuses an address with a user and a password, which is how people write Basic authentication. */
export async function fetchWithLogin(address: string, request: RequestInit = {}): Promise<Response> {
  const url = new URL(address);
  const headers = new Headers(request.headers);
  if (url.username !== '') {
    const login = [url.username, url.password].map(decodeURIComponent).join(':');
    headers.set('authorization', `Basic ${Buffer.from(login).toString('base64')}`);
    url.username = url.password = '';
  }
  const response = await fetch(url, { ...request, headers, signal: AbortSignal.timeout(REQUEST_LIMIT_MS) });
  await response.body?.cancel();
  return response;
}

function failureOf({ status, headers }: Response): ChannelFailure {
  const message = `The webhook answers ${status}`;
  const waitMs = retryAfterMs(headers.get('retry-after') ?? undefined, Date.now());
  if (status === 429) return rateLimit(waitMs === undefined ? DEFAULT_RETRY_SECONDS : waitMs / 1000);
  if (status >= 500 || status === 408) return new ChannelFailure('outage', message);
  if (BAD_MESSAGE.includes(status)) return new ChannelFailure('message', message);
  return new ChannelFailure(
    'setup',
    message,
    'Activate the workflow, have its Webhook node take POST, and put its production address in channels.n8n.webhook_url.',
  );
}
