import { TOKEN_PATTERN } from '../tokens.js';
import type { ChannelsConfig } from './channels.js';
import type { LocalSupervisorConfig } from './supervisor.js';

/** A shorter secret could appear in unrelated text by chance. */
const DISTINCTIVE_LENGTH = 8;
const URL_CREDENTIALS = /(?<=https?:\/\/)[^\s/@"\\]+(?=@)/gi;

/** Every secret in a config. None may leave the supervisor. */
export function secretsOf({ server, temporal, channels, cost, ping_url }: LocalSupervisorConfig): string[] {
  return [
    server.auth_token,
    temporal.api_key,
    cost.providers.anthropic?.admin_api_key,
    cost.providers.openai?.org_api_key,
    ...channelSecretsOf(channels),
    // Whoever knows this address can call it.
    ping_url,
  ].filter((secret) => typeof secret === 'string');
}

/** Any chat key that ends in `_token` is a secret, so that a new one is masked without being listed here. */
export function channelSecretsOf({ n8n, ...chats }: ChannelsConfig): string[] {
  const tokens = Object.values(chats).flatMap((chat) =>
    Object.entries(chat).filter(([key]) => key.endsWith('_token')),
  );
  return [...tokens.map(([, token]) => token), n8n?.secret, n8n?.webhook_url].filter(
    (secret) => typeof secret === 'string',
  );
}

/** Whether a variable holds a secret, or the end of one, as in `https://example.com/hook/${KEY}`. */
export function revealsSecret(value: string, secret: string): boolean {
  if (value === secret) return true;
  if (secret.length >= DISTINCTIVE_LENGTH && value.includes(secret)) return true;
  return value.length >= 2 * DISTINCTIVE_LENGTH && secret.endsWith(value);
}

/** Masks Hal's tokens, credentials in URLs, and those of `secrets` that are too long to be a word, also when JSON-escaped. */
export function createSecretMasker(secrets: string[]): (text: string) => string {
  const anyToken = new RegExp(TOKEN_PATTERN, 'g');
  const spellings = secrets
    .filter(({ length }) => length >= DISTINCTIVE_LENGTH)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)])
    .toSorted((a, b) => b.length - a.length);
  return (text) =>
    spellings
      .reduce((rest, secret) => rest.replaceAll(secret, '[masked]'), text)
      .replace(anyToken, '[masked]')
      .replace(URL_CREDENTIALS, '[masked]');
}
