import * as z from 'zod';
import { EmitArgs } from './commands/emit.js';
import { ToolUse } from './permissions/rules.js';
import { ProviderFailure } from './provider-errors/failure.js';

/** What a session gets from its project's environment. It is fixed when the session starts. */
export const SessionEnvironment = z.object({
  /** AGENT.md. */
  instructions: z.string().nullable(),
  variables: z.record(z.string(), z.string()),
  /** Folders outside the project that the session may read without approval. */
  readableFolders: z.array(z.string()),
});
export type SessionEnvironment = z.infer<typeof SessionEnvironment>;

/** In the agent's data folder. It holds a ToolEndpoint. */
export const ENDPOINT_FILE = 'tools.json';

/** Where a harness's plugin finds the agent. The agent rewrites it at each start. */
export const ToolEndpoint = z.object({
  port: z.number(),
  token: z.string(),
  /** In a `guarded` directory the agent must clear every tool call; in others, only while it is running. */
  directories: z.record(z.string(), SessionEnvironment.extend({ guarded: z.boolean() })),
  /** The instructions of each session's role, by session id. */
  roleInstructions: z.record(z.string(), z.string()),
  /** Environment variables by session id, for runs that share a directory but need their own ports. */
  variables: z.record(z.string(), SessionEnvironment.shape.variables).default({}),
  /** Hal's open sessions by id. From these the agent's next start knows one whose record is lost. */
  sessions: z.record(z.string(), z.object({ runId: z.string(), directory: z.string() })).default({}),
});
export type ToolEndpoint = z.infer<typeof ToolEndpoint>;

/** `id` is unique to each call. `callId` comes from the model provider, and some providers reuse it. */
const call = z.object({
  token: z.string(),
  id: z.uuid(),
  harness: z.string(),
  sessionId: z.string(),
  callId: z.string(),
});

/** One line of JSON from a session's plugin to the agent. It is resent until it gets a reply. */
export const SessionCall = z.discriminatedUnion('kind', [
  call.extend({ kind: z.literal('authorize'), use: ToolUse }),
  // The harness has refused a call of a tool that it does not offer.
  call.extend({ kind: z.literal('missing'), tool: z.string() }),
  // Before each model call. The reply may take as long as a budget's approval, and is the number of spare calls.
  // `mayBeSubagent` is for a hook that gives a subagent's calls its session's id, and `isSubagent` if it knows one to be that.
  call.extend({
    kind: z.literal('spend'),
    model: z.string().optional(),
    mayBeSubagent: z.boolean().optional(),
    isSubagent: z.boolean().optional(),
  }),
  // The provider has refused a model call, in more detail than the harness passes on while it retries.
  call.extend({ kind: z.literal('refused'), failure: ProviderFailure }),
  call.extend({ kind: z.literal('tool'), tool: z.string(), args: z.unknown() }),
]);
export type SessionCall = z.infer<typeof SessionCall>;
export type ModelCallRequest = Extract<SessionCall, { kind: 'spend' }>;
export type ToolPermissionCall = Extract<SessionCall, { kind: 'authorize' }>;

/** One line of JSON from `halctl emit` to its machine's agent. */
export const ScriptCall = z.object({
  kind: z.literal('emit'),
  token: z.string(),
  directory: z.string(),
  emission: EmitArgs,
});
export type ScriptCall = z.infer<typeof ScriptCall>;

/** `text` is for the model. */
export interface SessionReply {
  ok: boolean;
  text: string;
}
