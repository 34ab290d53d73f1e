import { join } from 'node:path';
import * as z from 'zod';
import { readRecord, writeRecord } from '../../platform/files.js';
import { configFolder } from '../../platform/paths.js';
import { httpAddress } from '../../protocol/config/agent.js';
import { HalError } from '../../protocol/errors.js';
import { usageFailure } from '../failure.js';

export interface Connection {
  url: string;
  token?: string;
}

const SavedLogin = z.object({ url: z.string(), token: z.string() });
type SavedLogin = z.infer<typeof SavedLogin>;

export function loginFile(): string {
  return join(configFolder(), 'login.json');
}

export function saveLogin({ url, token }: SavedLogin): void {
  writeRecord(loginFile(), { url: checkedUrl(url), token });
}

export function savedLogin(): SavedLogin | undefined {
  return readRecord(loginFile(), SavedLogin);
}

/** Takes the address and the token each from the flags, else the environment, else the saved login. */
export function findConnection(flags: Partial<Connection>): Connection {
  const url = knownUrl(flags.url);
  if (url === undefined) {
    throw new HalError(
      'unreachable',
      'No supervisor is known.',
      'Start one with `halctl up`, or name one with `halctl login <url>`, --url or HAL_URL.',
    );
  }
  return { url, token: givenToken(flags.token) ?? savedTokenFor(url) };
}

export function knownUrl(flag: string | undefined): string | undefined {
  return givenUrl(flag) ?? savedLogin()?.url;
}

export function givenUrl(flag: string | undefined): string | undefined {
  const written = flag ?? (process.env.HAL_URL || undefined);
  return written === undefined ? undefined : checkedUrl(written);
}

export function givenToken(flag: string | undefined): string | undefined {
  const written = flag ?? (process.env.HAL_TOKEN || undefined);
  return written === undefined ? undefined : checkedToken(written);
}

/** A saved token is a secret between this user and one supervisor. No other address gets it. */
function savedTokenFor(url: string): string | undefined {
  const saved = savedLogin();
  return saved?.url === url ? saved.token : undefined;
}

function checkedUrl(written: string): string {
  const url = httpAddress(written);
  if (url === undefined)
    throw usageFailure(`"${written}" is not an address.`, 'Write it as http://hub:8420.');
  return url;
}

export function checkedToken(written: string): string {
  const token = written.trim();
  if (/^[!-~]+$/.test(token)) return token;

  throw usageFailure(
    'The token is empty, or holds something other than ASCII letters, digits and punctuation.',
    "Copy it again, from the output of `halctl token create` or the supervisor's server.auth_token.",
  );
}
