import * as z from 'zod';
import { ErrorBody, HalError } from './errors.js';
import { HarnessInfo } from './harnesses.js';
import { MAX_NESTING, nestsDeeperThan } from './input/nesting.js';
import { Resources } from './records/index.js';

/** A node with a lower one can deliver its events, be stopped and be upgraded, and gets no other request. */
export const PROTOCOL_VERSION = 2;
export const MAX_FRAME_BYTES = 1024 * 1024;

/** WebSocket close codes, from RFC 6455. */
export const CLOSE = { goingAway: 1001, refused: 1008, tryLater: 1013 } as const;

const name = z.string().min(1).max(200);

const harnesses = z.array(HarnessInfo).max(100).optional().catch(undefined);

export const Hello = z.object({
  type: z.literal('hello'),
  protocol: z.number().int().min(1),
  nodeId: name,
  name,
  hostname: z.string(),
  version: z.string(),
  projects: z.array(z.object({ name, directory: z.string() })),
  /** The SHA-256 of the agent's bundle. */
  build: z.string().max(64).optional().catch(undefined),
  /** If omitted, there is no limit. */
  maxRuns: z.number().int().min(1).optional().catch(undefined),
  capabilities: z.array(z.string()).default([]),
  /** The ids of the runs, sessions and jobs that it has open, so that the hub can tell if it has lost one. */
  open: z.array(z.string()).optional().catch(undefined),
  harnesses,
});
export type Hello = z.infer<typeof Hello>;

export const WireEvent = z.object({
  seq: z.number().int().min(1),
  at: z.string(),
  type: name,
  project: z.string().nullish(),
  sessionId: z.string().nullish(),
  runId: z.string().nullish(),
  /** A deduplication key. A node that re-reads its harness may send an event twice, and the log keeps it once. */
  key: z.string().nullish(),
  data: z.record(z.string(), z.unknown()).default({}),
});
export type WireEvent = z.infer<typeof WireEvent>;

const Events = z.object({ type: z.literal('events'), stream: name, items: z.array(WireEvent) });
export type EventsFrame = z.infer<typeof Events>;

const Result = z.object({
  type: z.literal('result'),
  key: z.string(),
  ok: z.boolean(),
  value: z.unknown().optional(),
  error: ErrorBody.nullish().catch(null),
});
export type ResultFrame = z.infer<typeof Result>;

/** One `key` is one alert. It clears with the first heartbeat that lacks it. */
const NodeAlert = z.object({ key: name, message: z.string().max(4000), hint: z.string().max(4000) });
export type NodeAlert = z.infer<typeof NodeAlert>;

const Heartbeat = z.object({
  type: z.literal('heartbeat'),
  resources: Resources.optional().catch(undefined),
  /** What keeps the sender from working properly, each in a sentence. */
  problems: z.array(z.string()).optional(),
  alerts: z.array(NodeAlert).max(10).optional().catch(undefined),
  harnesses,
});
export type HeartbeatFrame = z.infer<typeof Heartbeat>;

const Request = z.object({ type: z.literal('request'), key: z.string(), name, args: z.unknown().optional() });
export type RequestFrame = z.infer<typeof Request>;

export const NodeFrame = z.discriminatedUnion('type', [Hello, Events, Result, Heartbeat]);
export type NodeFrame = z.infer<typeof NodeFrame>;

export const HubFrame = z.discriminatedUnion('type', [
  z.object({ type: z.literal('welcome'), protocol: z.number(), heartbeatSec: z.number().positive() }),
  z.object({ type: z.literal('ack'), stream: z.string(), seq: z.number() }),
  z.object({ type: z.literal('error'), error: ErrorBody }),
  Request,
  Heartbeat,
]);
export type HubFrame = z.infer<typeof HubFrame>;

/** Returns undefined for a frame of an unknown type, so that either side can be upgraded first. */
export function parseFrame<Frame>(schema: z.ZodType<Frame>, text: string): Frame | undefined {
  const json = parseJson(text);
  if (nestsDeeperThan(MAX_NESTING, json))
    throw new HalError('bad_frame', `A frame is nested more than ${MAX_NESTING} levels deep.`);

  const parsed = schema.safeParse(json);
  if (parsed.success) return parsed.data;

  const [issue] = parsed.error.issues;
  const path = issue?.path.join('.');
  if (path === 'type' && z.object({ type: z.string() }).safeParse(json).success) return undefined;
  throw new HalError('bad_frame', `A frame is malformed at "${path || 'its top'}": ${issue?.message}.`);
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new HalError('bad_frame', 'A frame is not JSON.');
  }
}
