import * as z from 'zod';
import { DEFAULT_HARNESS, harnessName } from '../harnesses.js';
import { port, positiveCount, projectName, schemaAddress, text, token } from './values.js';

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

const otherHarnessName = harnessName.refine(
  (name) => name !== DEFAULT_HARNESS,
  'is the built-in harness. Give this one another name, or set opencode_bin',
);

export const HarnessConfig = z
  .strictObject({
    acp: z.array(z.string()).min(1, 'must name a command').optional(),
    opencode: text.optional(),
    mode: text.optional(),
    env: z.record(z.string(), z.string()).default({}),
  })
  .refine(
    ({ acp, opencode }) => (acp === undefined) !== (opencode === undefined),
    'needs exactly one of acp and opencode',
  )
  .refine(
    ({ acp, mode }) => acp !== undefined || mode === undefined,
    'has a mode, which only an ACP agent takes',
  );
export type HarnessConfig = z.infer<typeof HarnessConfig>;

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
  harnesses: z.record(otherHarnessName, HarnessConfig).default({}),
});
export type AgentConfig = z.infer<typeof AgentConfig>;
