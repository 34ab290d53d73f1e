import * as z from 'zod';
import { modelName } from '../commands/definition.js';
import { harnessName } from '../harnesses.js';
import { PermissionRule } from '../permissions/rules.js';
import { roleName } from '../roles/role.js';
import { httpAddress } from './agent.js';
import { describeCycle, findCycle, type Graph } from '../temporal/index.js';
import { Channels, Digest, rejectUnknownTargets, RouteConfig } from './channels.js';
import { CostConfig, FleetBudget, ProjectBudget } from './cost.js';
import { Gate } from './gates.js';
import { AutoIntervention } from './intervention.js';
import { promptTemplate } from './prompts.js';
import { rejectTeamOverlaps, TeamsConfig } from './teams.js';
import {
  count,
  flag,
  minutes,
  numeric,
  port,
  positiveCount,
  projectName,
  schemaAddress,
  seconds,
  text,
  timezone,
  token,
  webAddress,
} from './values.js';

const publicUrl = z.string().transform((written, context) => {
  const address = httpAddress(written);
  if (address === undefined) context.addIssue('must be an address such as https://hub.example.com');
  return address ?? z.NEVER;
});

const addressRange = z
  .union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()], 'must be an IP address, or a range such as 10.0.0.0/8')
  .refine(
    (range) => !range.endsWith('/0'),
    'must not be every address, or any caller could claim to be another',
  );

const Server = z.strictObject({
  host: text.default('0.0.0.0').describe('The address to listen on.'),
  port: port.default(8420).describe("The port of the REST API and of the nodes' WebSocket."),
  auth_token: token.describe(
    "The one token that is both an admin's and a node's; [nodes.md](nodes.md#tokens) has narrower ones. Make one with `node -p \"crypto.randomBytes(24).toString('hex')\"`.",
  ),
  heartbeat_interval_sec: seconds.default(30).describe("The time between a node's heartbeats."),
  heartbeat_timeout_count: positiveCount.default(3).describe('A node that misses this many is `offline`.'),
  public_url: publicUrl
    .nullable()
    .default(null)
    .describe(
      'The address by which nodes and browsers reach the supervisor, for `halctl node invite`, the installer and links to the [dashboard](dashboard.md). With `null` it is the address that the caller used, and alerts have no link.',
    ),
  tls: z
    .strictObject({
      cert: text.describe(
        "For [TLS](security.md#your-certificate) in place of the supervisor's own: the PEM file of the certificate, with any intermediates after it.",
      ),
      key: text.describe('The PEM file of its private key, with no passphrase.'),
      ca: text
        .optional()
        .describe(
          'The certificate of a private authority that signed it. The installer takes it to each node.',
        ),
    })
    .nullable()
    .default(null),
  allow_plain_text: z
    .boolean()
    .default(false)
    .describe(
      'Takes `http://` and `ws://` from other machines too, so that [tokens can be read on the network](security.md#tls).',
    ),
  trusted_proxies: z
    .array(addressRange)
    .default([])
    .describe(
      'The addresses or ranges of [reverse proxies](security.md#behind-a-reverse-proxy), whose `X-Forwarded-For` is believed.',
    ),
  requests_per_second: positiveCount
    .default(200)
    .describe('The [rate limit](security.md#limits) of each token, and of each address that shows none.'),
});

export type ServerConfig = z.infer<typeof Server>;

const TemporalTls = z
  .strictObject({
    cert: text.describe("The client certificate's file, for mutual TLS with `address`. Needs `key`."),
    key: text.describe("The file of that certificate's private key."),
    ca: text.describe("The file of the authority that signed the server's certificate."),
    server_name: text.describe("The name in the server's certificate, if it differs from the host."),
  })
  .partial()
  .refine(
    ({ cert, key }) => (cert === undefined) === (key === undefined),
    'needs both cert and key, or neither',
  );

const Temporal = z
  .strictObject({
    address: text
      .regex(/^(\[[\da-f:]+\]|[\w.-]+)(:\d+)?$/i, 'must be host:port, with no scheme')
      .nullable()
      .default(null)
      .describe('`host:port` of a Temporal cluster or of Temporal Cloud. `null` runs the embedded server.'),
    namespace: text.default('default').describe('The Temporal namespace.'),
    api_key: text.nullable().default(null).describe('The API key for `address`.'),
    tls: TemporalTls.nullable().default(null),
    ui_url: webAddress
      .nullable()
      .default(null)
      .describe("The address of Temporal's web UI, for the links to runs."),
    port: port.default(7233).describe("The embedded server's port, on loopback."),
    ui_port: port.default(8233).describe('The port of its web UI, on loopback.'),
  })
  .refine(
    ({ address, api_key, tls }) => address !== null || (api_key === null && tls === null),
    'has api_key or tls, which need an address: the embedded server uses neither',
  );
export type TemporalConfig = z.infer<typeof Temporal>;

const Project = z.strictObject({
  goal: text.optional().describe('The goal of a run that is started without one.'),
  model: modelName.optional().describe('The model, as `provider/model`. With none, the harness chooses.'),
  verify: text.optional().describe('A shell command that must pass before a run is `done`.'),
  verify_timeout_minutes: minutes
    .optional()
    .describe('How long the verify command, or that of a gate, may take. With none, 240.'),
  verify_stall_minutes: minutes
    .optional()
    .describe('How long the verify command may print nothing and use no CPU. With none, 5.'),
  auto_intervention: AutoIntervention.omit({ kill_on_cost: true })
    .optional()
    .describe('Overrides `auto_intervention` for this project, key by key, but for `kill_on_cost`.'),
  harness: harnessName
    .optional()
    .describe(
      'The [harness](harnesses.md) of its runs, in place of `opencode`. `model` and `fallback_model` hold only on this one.',
    ),
  fallback_model: modelName
    .optional()
    .describe(
      'The model that a run works on during a [usage limit](usage-limits.md), and moves to for good if its own is refused or retired.',
    ),
  permissions: z.array(PermissionRule.strict()).optional(),
  setup: text
    .optional()
    .describe(
      'A shell command that prepares a new [worktree](repositories.md#worktrees), such as `npm ci`. It has four hours.',
    ),
  teardown: text
    .optional()
    .describe(
      'A shell command that runs in a worktree when its run has ended, such as `docker compose down`. It has ten minutes.',
    ),
  publish: z
    .enum(['off', 'refs', 'branch'])
    .optional()
    .describe(
      'How milestones are [pushed](dependencies.md#publishing): `off`, `refs` or `branch`. With none it is `refs` if the manifest names a remote, else `off`.',
    ),
  critical: flag.optional().describe('Whether `kill_on_cost` spares its runs.'),
  budget: ProjectBudget.optional(),
  review: z
    .array(roleName)
    .max(10)
    .optional()
    .describe('The read-only roles that must [pass the diff](reviews.md#reviews), up to 10.'),
  secrets_allowed_in: z
    .array(text)
    .optional()
    .describe('Paths that the [secrets scan](reviews.md#the-secrets-scan) leaves out.'),
  gates: z.array(Gate).max(50).optional(),
});
export type ProjectConfig = z.infer<typeof Project>;

/** The timeout of the verify command and of gate commands. */
export function commandTimeoutMsOf({ verify_timeout_minutes: minutes = 240 }: ProjectConfig): number {
  return minutes * 60_000;
}

const Dependencies = z
  .record(
    projectName,
    z.strictObject({
      depends_on: z
        .array(projectName)
        .describe('The projects that this one [starts after](dependencies.md).'),
    }),
  )
  .superRefine((dependencies, context) => {
    const cycle = findCycle(graphOf(dependencies));
    if (cycle)
      context.addIssue({
        code: 'custom',
        path: cycle.slice(0, 1),
        message: `is in a cycle: ${describeCycle(cycle)}`,
      });
  });

export function graphOf(dependencies: Record<string, { depends_on: string[] }>): Graph {
  return new Map(
    Object.entries(dependencies).map(([project, { depends_on }]) => [
      project,
      [...new Set(depends_on.map((parent) => parent.normalize()))],
    ]),
  );
}

const Sections = z.strictObject({
  $schema: schemaAddress,
  server: Server,
  data_dir: text
    .nullable()
    .default(null)
    .describe(
      'The data folder. `null` is `supervisor/` under `HAL_HOME`, else under `~/.local/state/hal-o-swarm/`.',
    ),
  retention_days: numeric(z.number().positive().max(36_500))
    .default(30)
    .describe(
      "How long events, the snapshots and working records of ended runs, and embedded Temporal's finished workflows are [kept](backup.md#retention).",
    ),
  manifest: text
    .nullable()
    .default('env-manifest.json')
    .describe(
      'The [environment manifest](environments.md), which need not exist yet. `null` is `env-manifest.json` in the data folder.',
    ),
  env_check_interval_minutes: minutes
    .default(60)
    .describe("The time between scheduled checks of every node's environments."),
  temporal: Temporal.prefault({}),
  auto_intervention: AutoIntervention.default({}),
  prompts: z
    .strictObject({
      init: promptTemplate.describe(
        'Handlebars text in place of the built-in first prompt. It may use `project`, `goal`, `verify`, `context_dir`, `situation`, `feedback` and `messages`, as in `{{goal}}`.',
      ),
      resume: promptTemplate.describe('The same for the prompt that resumes a session.'),
      handover: promptTemplate.describe('The same for the prompt that asks a session for its notes.'),
    })
    .prefault({}),
  projects: z.record(projectName, Project).default({}),
  dependencies: Dependencies.default({}),
  delegation: z
    .strictObject({
      max_depth: count
        .default(3)
        .describe('How many levels of [delegates](delegation.md#bounds) a run may have below it.'),
      max_count: count
        .default(20)
        .describe('How many delegations and tasks a top run and all below it may start.'),
    })
    .prefault({}),
  memory: z
    .strictObject({
      opening_characters: numeric(z.number().int().min(0).max(50_000))
        .default(2000)
        .describe('How much of the [memory](memory.md) opens a session, beside the pinned notes. 0 is none.'),
    })
    .prefault({}),
  budget: FleetBudget.prefault({}),
  cost: CostConfig.prefault({}),
  channels: Channels.default({}),
  routes: z.array(RouteConfig).nullable().default(null),
  digest: Digest.prefault({}),
  ping_url: webAddress
    .nullable()
    .default(null)
    .describe('An address that is [called every minute](routes.md#when-the-supervisor-is-down).'),
  timezone: timezone
    .nullable()
    .default(null)
    .describe(
      'The zone of the days of costs and budgets, of the digest and of times in chat, such as `"Asia/Seoul"`. `null` is the machine\'s.',
    ),
  teams: TeamsConfig.default({}),
});

export const SupervisorConfig = Sections.superRefine(rejectUnknownTargets).superRefine(rejectTeamOverlaps);
export type SupervisorConfig = z.infer<typeof SupervisorConfig>;

/** Under `halctl up` the supervisor makes a token if the config has none. */
export const LocalSupervisorConfig = Sections.extend({
  server: Server.extend({ auth_token: token.optional() }).prefault({}),
})
  .superRefine(rejectUnknownTargets)
  .superRefine(rejectTeamOverlaps);
export type LocalSupervisorConfig = z.infer<typeof LocalSupervisorConfig>;
