import * as z from 'zod';
import { modelName } from '../commands/definition.js';
import { harnessName } from '../harnesses.js';
import { PermissionRule } from '../permissions/rules.js';
import { roleName } from '../roles/role.js';
import { httpAddress } from './agent.js';
import { describeCycle, findCycle, type Graph } from '../workflows.js';
import { Channels, Digest, refuseUnknownTargets, RouteConfig } from './channels.js';
import { CostConfig, FleetBudget, ProjectBudget } from './cost.js';
import { Gate } from './gates.js';
import { AutoIntervention } from './intervention.js';
import { promptTemplate } from './prompts.js';
import { refuseSharing, TeamsConfig } from './teams.js';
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
  host: text.default('0.0.0.0'),
  port: port.default(8420),
  auth_token: token,
  heartbeat_interval_sec: seconds.default(30),
  heartbeat_timeout_count: positiveCount.default(3),
  public_url: publicUrl.nullable().default(null),
  tls: z.strictObject({ cert: text, key: text, ca: text.optional() }).nullable().default(null),
  trusted_proxies: z.array(addressRange).default([]),
  requests_per_second: positiveCount.default(200),
});

export type ServerConfig = z.infer<typeof Server>;

const TemporalTls = z
  .strictObject({ cert: text, key: text, ca: text, server_name: text })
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
      .default(null),
    namespace: text.default('default'),
    api_key: text.nullable().default(null),
    tls: TemporalTls.nullable().default(null),
    ui_url: webAddress.nullable().default(null),
    port: port.default(7233),
    ui_port: port.default(8233),
  })
  .refine(
    ({ address, api_key, tls }) => address !== null || (api_key === null && tls === null),
    'has api_key or tls, which need an address: the embedded server uses neither',
  );
export type TemporalConfig = z.infer<typeof Temporal>;

const Project = z.strictObject({
  goal: text.optional(),
  model: modelName.optional(),
  verify: text.optional(),
  verify_timeout_minutes: minutes.optional(),
  auto_intervention: AutoIntervention.omit({ kill_on_cost: true }).optional(),
  harness: harnessName.optional(),
  fallback_model: modelName.optional(),
  permissions: z.array(PermissionRule).optional(),
  setup: text.optional(),
  publish: z.enum(['off', 'refs', 'branch']).optional(),
  critical: flag.optional(),
  budget: ProjectBudget.optional(),
  review: z.array(roleName).max(10).optional(),
  secrets_allowed_in: z.array(text).optional(),
  gates: z.array(Gate).max(50).optional(),
});
export type ProjectConfig = z.infer<typeof Project>;

/** For the verify command, and for that of a gate. */
export function commandTimeoutMsOf({ verify_timeout_minutes: minutes = 240 }: ProjectConfig): number {
  return minutes * 60_000;
}

const Dependencies = z
  .record(projectName, z.strictObject({ depends_on: z.array(projectName) }))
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
  data_dir: text.nullable().default(null),
  retention_days: numeric(z.number().positive().max(36_500)).default(30),
  manifest: text.nullable().default('env-manifest.json'),
  env_check_interval_minutes: minutes.default(60),
  temporal: Temporal.prefault({}),
  auto_intervention: AutoIntervention.default({}),
  prompts: z
    .strictObject({ init: promptTemplate, resume: promptTemplate, handover: promptTemplate })
    .prefault({}),
  projects: z.record(projectName, Project).default({}),
  dependencies: Dependencies.default({}),
  delegation: z.strictObject({ max_depth: count.default(3), max_count: count.default(20) }).prefault({}),
  memory: z
    .strictObject({ opening_characters: numeric(z.number().int().min(0).max(50_000)).default(2000) })
    .prefault({}),
  budget: FleetBudget.prefault({}),
  cost: CostConfig.prefault({}),
  channels: Channels.default({}),
  routes: z.array(RouteConfig).nullable().default(null),
  digest: Digest.prefault({}),
  ping_url: webAddress.nullable().default(null),
  timezone: timezone.nullable().default(null),
  teams: TeamsConfig.default({}),
});

export const SupervisorConfig = Sections.superRefine(refuseUnknownTargets).superRefine(refuseSharing);
export type SupervisorConfig = z.infer<typeof SupervisorConfig>;

/** Under `halctl up` the supervisor makes a token if the config has none. */
export const LocalSupervisorConfig = Sections.extend({
  server: Server.extend({ auth_token: token.optional() }).prefault({}),
})
  .superRefine(refuseUnknownTargets)
  .superRefine(refuseSharing);
export type LocalSupervisorConfig = z.infer<typeof LocalSupervisorConfig>;
