// What the supervisor, the agent and a harness's plugin tell each other of sandboxes.
import * as z from 'zod';
import { SandboxConfig } from './config/sandbox.js';

/** Whether a machine can sandbox. */
export const SandboxStatus = z.object({
  kind: z
    .string()
    .max(100)
    .nullable()
    .describe('`bubblewrap` or `seatbelt`, or null if it has none that works'),
  problem: z.string().max(4000).nullable().describe('Why it has none, with the fix'),
});
export type SandboxStatus = z.infer<typeof SandboxStatus>;

/** A project's `sandbox`, as a node gets it for one run. */
export const SandboxSettings = z.object({
  ...SandboxConfig.shape,
  /** The supervisor's config, keys and data, for a node on the same machine. */
  supervisorPaths: z.array(z.string()).default([]),
  /** An admin has let this node work without a sandbox, should it have none. */
  isWaived: z.boolean().default(false),
});
export type SandboxSettings = z.infer<typeof SandboxSettings>;

export const SandboxRefusal = z.object({
  /** As in "write /etc/hosts". */
  subject: z.string(),
  /** Null if no setting allows it. */
  setting: z.string().nullable(),
});
export type SandboxRefusal = z.infer<typeof SandboxRefusal>;
