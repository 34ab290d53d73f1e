import * as z from 'zod';
import { port, positiveCount, projectName, schemaAddress, text, token, unsupported } from './values.js';

/** Takes an address as people write it, and gives its http or https form with no trailing slash. */
export function httpAddress(written: string): string | undefined {
  const trimmed = written.trim();
  const withScheme = trimmed.includes('://') ? trimmed.replace(/^ws/i, 'http') : `http://${trimmed}`;
  if (!URL.canParse(withScheme)) return undefined;

  const { protocol, origin, pathname } = new URL(withScheme);
  return /^https?:$/.test(protocol) ? origin + pathname.replace(/\/+$/, '') : undefined;
}

const supervisorUrl = z.string().transform((written, context) => {
  const address = httpAddress(written);
  if (address === undefined) context.addIssue('must be an address such as ws://hub:8420');
  return address?.replace(/^http/, 'ws') ?? z.NEVER;
});

export const AgentConfig = z.strictObject({
  $schema: schemaAddress,
  supervisor_url: supervisorUrl,
  auth_token: token,
  name: text.max(200).nullable().default(null),
  data_dir: text.nullable().default(null),
  opencode_port: port.nullable().default(null),
  opencode_bin: text.nullable().default(null),
  max_runs: positiveCount.default(4),
  projects: z.array(z.strictObject({ name: projectName, directory: text })).default([]),
  ca_file: text.nullable().default(null),
  harnesses: unsupported,
});
export type AgentConfig = z.infer<typeof AgentConfig>;
