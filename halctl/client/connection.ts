import { join } from 'node:path';
import * as z from 'zod';
import { readRecord, writeRecord } from '../../platform/files.js';
import { configFolder } from '../../platform/paths.js';
import { httpAddress, Pin, securedBy } from '../../protocol/config/agent.js';
import { HalError } from '../../protocol/errors.js';
import { usageError } from '../errors.js';

export interface Connection {
  url: string;
  token?: string;
  pin?: string;
}

const SavedLogin = z.object({ url: z.string(), token: z.string(), pin: z.string().optional() });
type SavedLogin = z.infer<typeof SavedLogin>;

export function loginFile(): string {
  return join(configFolder(), 'login.json');
}

export function saveLogin({ url, token, pin }: SavedLogin): void {
  writeRecord(loginFile(), { url: parseUrl(url), token, pin });
}

export function loadLogin(): SavedLogin | undefined {
  return readRecord(loginFile(), SavedLogin);
}

/** Takes the address and the token each from the flags, else the environment, else the saved login. */
export function findConnection(flags: Partial<Connection>): Connection {
  const url = findUrl(flags.url);
  if (url === undefined) {
    throw new HalError(
      'unreachable',
      'No supervisor is known.',
      'Start one with `halctl up`, or name one with `halctl login <url>`, --url or HAL_URL.',
    );
  }
  const pin = findPin(undefined, url);
  const secured = securedBy(pin, url);
  const token = tokenFromFlagOrEnv(flags.token) ?? (savedLoginFor(secured) ?? savedLoginFor(url))?.token;
  return { url: secured, pin, token };
}

export function findUrl(flag: string | undefined): string | undefined {
  return urlFromFlagOrEnv(flag) ?? loadLogin()?.url;
}

export function urlFromFlagOrEnv(flag: string | undefined): string | undefined {
  const text = flag ?? (process.env.HAL_URL || undefined);
  return text === undefined ? undefined : parseUrl(text);
}

export function tokenFromFlagOrEnv(flag: string | undefined): string | undefined {
  const text = flag ?? (process.env.HAL_TOKEN || undefined);
  return text === undefined ? undefined : parseToken(text);
}

/** From the flag, else the environment, else the login that is saved for this address. */
export function findPin(flag: string | undefined, url: string): string | undefined {
  const text = flag ?? (process.env.HAL_PIN || undefined);
  return text === undefined ? savedLoginFor(url.replace(/^http:/, 'https:'))?.pin : parsePin(text);
}

/** The saved token is only ever sent to the supervisor that it was saved for. */
function savedLoginFor(url: string): SavedLogin | undefined {
  const saved = loadLogin();
  return saved?.url === url ? saved : undefined;
}

function parsePin(text: string): string {
  const { data: pin } = Pin.safeParse(text);
  if (pin !== undefined) return pin;
  throw usageError(
    `"${text}" is not a pin.`,
    "Copy it from sha256// to the = at its end, from the supervisor's log.",
  );
}

function parseUrl(text: string): string {
  const url = httpAddress(text);
  if (url === undefined) throw usageError(`"${text}" is not an address.`, 'Write it as https://hub:8420.');
  return url;
}

export function parseToken(text: string): string {
  const token = text.trim();
  if (/^[!-~]+$/.test(token)) return token;

  throw usageError(
    'The token is empty, or holds something other than ASCII letters, digits and punctuation.',
    "Copy it again, from the output of `halctl token create` or the supervisor's server.auth_token.",
  );
}
