import * as z from 'zod';
import { flag, numeric } from './values.js';

const path = z
  .string()
  .max(1000)
  .refine(
    // oxlint-disable-next-line no-control-regex -- they are what is refused
    (written) => written !== '' && written === written.trim() && !/[\x00-\x1f*?\\]|^~[^/]|^\$/.test(written),
    'must be a plain path with no wildcard: absolute, below ~/, or relative to the workspace',
  );
const paths = z.array(path).max(100).default([]);

const LABEL = String.raw`[a-z\d]([a-z\d-]*[a-z\d])?`;
const DOMAIN = new RegExp(
  String.raw`^(localhost:[1-9]\d{0,4}|(?!localhost$)(\*\.)?${LABEL}(\.${LABEL})*)$`,
  'i',
);

/** The port of an entry such as `localhost:5432`. */
export function localPortOf(entry: string): number | undefined {
  return /^localhost:/i.test(entry) ? Number(entry.slice('localhost:'.length)) : undefined;
}

const domain = z
  .string()
  .max(253)
  .refine(
    (entry) => DOMAIN.test(entry) && (localPortOf(entry) ?? 0) <= 65_535,
    'must be a domain such as "registry.npmjs.org" or "*.github.com", with no scheme or path, or a local port such as "localhost:5432"',
  );

export const SandboxConfig = z.strictObject({
  enabled: flag.default(true).describe('Whether its runs work in the [sandbox](sandbox.md).'),
  write: paths.describe('More files and folders that a run may change.'),
  read: paths.describe('Hidden ones that it may read.'),
  hide: paths.describe('More that it may not read.'),
  network: z
    .union([z.literal('open'), z.array(domain).max(200)], 'must be "open" or a list of domains')
    .default('open')
    .describe('`open`, or [the domains](sandbox.md#the-network) that it may reach.'),
  memory_mb: numeric(z.number().int().min(64))
    .nullable()
    .default(null)
    .describe('The memory of all its commands together. Past it the largest is ended. `null` is no limit.'),
  pass_env: z
    .array(z.string().regex(/^[A-Za-z_]\w*$/, "must be a variable's name"))
    .max(100)
    .default([])
    .describe("The agent's variables that its commands get although they look like secrets."),
});
export type SandboxConfig = z.infer<typeof SandboxConfig>;
