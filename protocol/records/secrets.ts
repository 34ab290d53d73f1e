import * as z from 'zod';
import { shortCommit } from '../format.js';

const MAX_LISTED = 10;

export const fingerprint = z
  .string()
  .regex(/^[\da-f]{12}$/, 'must be the 12 characters that a finding shows');

/** The location of a secret. Its value never leaves the node. */
export const SecretFinding = z.object({
  fingerprint: z.string().describe('The same for the same secret, wherever it stands'),
  rule: z.string(),
  path: z.string(),
  line: z.number(),
  commit: z.string().nullable().describe('The commit that adds it; null if it is uncommitted'),
});
export type SecretFinding = z.infer<typeof SecretFinding>;

export const Scan = z.object({
  findings: z.array(SecretFinding),
  unread: z.number().describe('How many files were binary or too large'),
});
export type Scan = z.infer<typeof Scan>;

/** The findings and paths that a project exempts from the secrets scan. */
export const AllowedSecrets = z.object({ fingerprints: z.array(z.string()), paths: z.array(z.string()) });
export type AllowedSecrets = z.infer<typeof AllowedSecrets>;

export const KnownSecret = z.object({
  project: z.string(),
  fingerprint: z.string(),
  place: z.string().nullable().describe('What a check last found, and where'),
  runId: z.string().nullable(),
  allowedBy: z.string().nullable(),
  reason: z.string().nullable(),
});
export type KnownSecret = z.infer<typeof KnownSecret>;

export function describeFindingLocation({ rule, path, line, commit }: SecretFinding): string {
  return `${rule} in ${path}:${line}, ${commit === null ? 'uncommitted' : `commit ${shortCommit(commit)}`}`;
}

export function describeFindings(findings: SecretFinding[]): string[] {
  const listed = findings
    .slice(0, MAX_LISTED)
    .map((one) => `${describeFindingLocation(one)} (${one.fingerprint})`);
  return findings.length > MAX_LISTED ? [...listed, `${findings.length - MAX_LISTED} more`] : listed;
}
