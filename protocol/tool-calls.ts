import { z } from 'zod';
import { ToolUse } from './permissions/rules.js';

/** What a session gets from its project's environment. It is fixed when the session starts. */
export const Briefing = z.object({
  /** AGENT.md. */
  instructions: z.string().nullable(),
  variables: z.record(z.string(), z.string()),
  /** Outside the project, and still open to reading without a person's approval. */
  readableFolders: z.array(z.string()),
});
export type Briefing = z.infer<typeof Briefing>;

/** Where a harness's plugin finds the agent. The agent rewrites it at each start. */
export const ToolEndpoint = z.object({
  port: z.number(),
  token: z.string(),
  /** In a `guarded` directory, every tool call has to be cleared with the agent. */
  directories: z.record(z.string(), Briefing.extend({ guarded: z.boolean() })),
});
export type ToolEndpoint = z.infer<typeof ToolEndpoint>;

/** `id` is new for each call. `callId` is the provider's, and some use one again and again. */
const call = z.object({ token: z.string(), id: z.uuid(), sessionId: z.string(), callId: z.string() });

/** One line of JSON from a session to its agent. A call is sent again until it has its reply. */
export const SessionCall = z.discriminatedUnion('kind', [
  call.extend({ kind: z.literal('clear'), use: ToolUse }),
  call.extend({ kind: z.literal('tool'), tool: z.string(), args: z.unknown() }),
]);
export type SessionCall = z.infer<typeof SessionCall>;
export type Clearance = Extract<SessionCall, { kind: 'clear' }>;

/** `text` is for the model. */
export interface SessionReply {
  ok: boolean;
  text: string;
}
