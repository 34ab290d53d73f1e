import { createSign } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import * as z from 'zod';
import { decodeText } from '../../../platform/files.js';
import { secret, webAddress } from '../../../protocol/config/values.js';
import { BillFailure } from './failure.js';
import { request } from './request.js';
import { jsonIn } from '../../../protocol/input/json.js';

const SCOPE = 'https://www.googleapis.com/auth/bigquery';
const GRANT_TYPE = 'urn:ietf:params:oauth:grant-type:jwt-bearer';
const GRANT_SECONDS = 600;

export const KEY_HINT =
  "Put a current JSON key of the service account in the file that cost.providers.google.service_account_file names, and check this machine's clock.";

const KeyFile = z.object({ client_email: z.string(), private_key: z.string(), token_uri: webAddress });
type KeyFile = z.infer<typeof KeyFile>;

const TokenReply = z.object({ access_token: secret });

/** Trades the key for an access token. The file is read each time, so a new key needs no restart. */
export async function accessToken(file: string, signal: AbortSignal): Promise<string> {
  const key = await readKeyFile(file);
  const assertion = signedGrant(key);
  const service = {
    headers: {},
    secrets: [assertion],
    keyStatuses: [400, 401, 403],
    keyHint: KEY_HINT,
    setupHint: KEY_HINT,
    signal,
  };
  const form = new URLSearchParams({ grant_type: GRANT_TYPE, assertion });
  return (await request(service, new URL(key.token_uri), TokenReply, form)).access_token;
}

async function readKeyFile(file: string): Promise<KeyFile> {
  const bytes = await readFile(file).catch(() => {
    throw new BillFailure(`${file} is not a file that this user can read`, KEY_HINT);
  });
  const key = KeyFile.safeParse(jsonIn(decodeText(bytes))).data;
  if (key !== undefined) return key;
  throw new BillFailure(
    `${file} is not a service account's JSON key, with client_email, private_key and token_uri`,
    KEY_HINT,
  );
}

function signedGrant({ client_email, private_key, token_uri }: KeyFile): string {
  const now = Math.floor(Date.now() / 1000);
  const claims = { iss: client_email, scope: SCOPE, aud: token_uri, iat: now, exp: now + GRANT_SECONDS };
  const unsigned = [{ alg: 'RS256', typ: 'JWT' }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  try {
    return `${unsigned}.${createSign('RSA-SHA256').update(unsigned).sign(private_key, 'base64url')}`;
  } catch {
    throw new BillFailure('the private_key in the key file is damaged', KEY_HINT);
  }
}
