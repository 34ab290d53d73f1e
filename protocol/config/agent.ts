import * as z from 'zod';
import { DEFAULT_HARNESS, harnessName } from '../harnesses.js';
import { port, positiveCount, projectName, schemaAddress, text, token } from './values.js';

/** Normalises `host:port` or a ws, wss, http or https URL to http or https, with no trailing slash. */
export function httpAddress(written: string): string | undefined {
  const trimmed = written.trim();
  const withScheme = trimmed.includes('://') ? trimmed.replace(/^ws/i, 'http') : `http://${trimmed}`;
  if (!URL.canParse(withScheme)) return undefined;

  const { protocol, origin, pathname } = new URL(withScheme);
  return /^https?:$/.test(protocol) ? origin + pathname.replace(/\/+$/, '') : undefined;
}

/** The hash of a certificate's public key, as curl's --pinnedpubkey takes it. */
export const Pin = z
  .string()
  .trim()
  .regex(/^sha256\/\/[A-Za-z\d+/]{43}=$/, 'must be a whole pin, from sha256// to the = at its end');

/** An address with a pin is never plain text, however it was written. */
export function securedBy(pin: string | null | undefined, url: string): string {
  return pin ? url.replace(/^(http|ws):/, '$1s:') : url;
}

const supervisorUrl = z.string().transform((written, context) => {
  const address = httpAddress(written);
  if (address === undefined) context.addIssue('must be an address such as wss://hub:8420');
  return address?.replace(/^http/, 'ws') ?? z.NEVER;
});

const otherHarnessName = harnessName.refine(
  (name) => name !== DEFAULT_HARNESS,
  'is the built-in harness. Give this one another name, or set opencode_bin',
);

export const HarnessConfig = z
  .strictObject({
    acp: z
      .array(z.string())
      .min(1, 'must name a command')
      .optional()
      .describe('The command and the arguments of an [ACP agent](harnesses.md#acp-agents).'),
    opencode: text
      .optional()
      .describe('In place of `acp`: one more opencode program, such as another version.'),
    mode: text.optional().describe("The ACP agent's session mode. With none it keeps its own."),
    env: z.record(z.string(), z.string()).default({}).describe('A variable for this harness alone.'),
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
  supervisor_url: supervisorUrl.describe(
    "The supervisor's address: `wss://hub:8420`, `ws://…`, `http://…`, `https://…` or `hub:8420`. Flag: `--supervisor`.",
  ),
  auth_token: token.describe("A `node` token, or the supervisor's `server.auth_token`. Flag: `--token`."),
  name: text
    .max(200)
    .nullable()
    .default(null)
    .describe("The node's name. `null` is the hostname. Flag: `--name`."),
  data_dir: text
    .nullable()
    .default(null)
    .describe(
      'The data folder. `null` is `agent/` under `HAL_HOME`, else under `~/.local/state/hal-o-swarm/`. Flag: `--data-dir`.',
    ),
  opencode_port: port
    .nullable()
    .default(null)
    .describe('The port of `opencode serve`, on loopback. `null` is a free one.'),
  opencode_bin: text
    .nullable()
    .default(null)
    .describe(
      'The opencode program: a path, or a name on PATH. `null` is the one on PATH if its version is supported, else the one that the package installs.',
    ),
  max_runs: positiveCount
    .default(4)
    .describe('How many runs may [work on the node](placement.md#slots) at once.'),
  projects: z
    .array(
      z.strictObject({
        name: projectName.describe(
          "The project's name. Flag: `--project NAME=DIR`, once for each, which replaces the whole list.",
        ),
        directory: text.describe(
          'The top folder of its git repository, or an absent or empty folder for [a clone](environments.md#installs). No two projects may share one, even through a symlink.',
        ),
      }),
    )
    .default([]),
  supervisor_pin: Pin.nullable()
    .default(null)
    .describe(
      "The [pin](security.md#tls) of the supervisor's certificate, which is then the only one trusted. It implies `wss://`. Flag: `--pin`.",
    ),
  ca_file: text
    .nullable()
    .default(null)
    .describe(
      'The certificate of a private authority, which is then the only one trusted for the supervisor. Flag: `--ca-file`.',
    ),
  harnesses: z.record(otherHarnessName, HarnessConfig).default({}),
});
export type AgentConfig = z.infer<typeof AgentConfig>;
