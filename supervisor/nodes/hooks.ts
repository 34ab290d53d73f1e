// Where other capabilities take part in what happens to nodes.
import type { ProjectSpec } from '../../protocol/environment/spec.js';
import type { HalError } from '../../protocol/errors.js';
import type { Node } from '../../protocol/records/index.js';
import type { HeartbeatFrame, Hello } from '../../protocol/wire.js';
import { defineHook, type NewEvent } from '../core/index.js';
import type { Peer } from './hub/hub.js';
import type { EndedJob } from './jobs/jobs.js';

/** Gives the reason to refuse a node. It is asked before the node can displace another, and again afterwards. */
export const objectToNode = defineHook<[hello: Hello, peer: Peer], HalError | undefined>();
export const nodeAccepted = defineHook<[hello: Hello, peer: Peer]>();
/** It has had its welcome, and takes requests. */
export const nodeConnected = defineHook<[nodeId: string]>();
export const heartbeatReceived = defineHook<[nodeId: string, frame: HeartbeatFrame]>();
export const nodeDisconnected = defineHook<[nodeId: string, saidGoodbye: boolean]>();
/** A node has refused a posted request for good. */
export const postedRequestRefused = defineHook<[request: { name: string; args: unknown }, error: HalError]>();
/** Gives the event, or what is to be logged in its place. */
export const filterNodeEvent = defineHook<[event: NewEvent], NewEvent>();

/** Its status, its harnesses or its draining flag has changed, or it has connected again. */
export const nodeUpdated = defineHook<[node: Node]>();
export const nodeRemoved = defineHook<[nodeId: string]>();

export const jobEnded = defineHook<[job: EndedJob]>();
export const specChanged = defineHook<[project: string, before: ProjectSpec | null]>();
export const environmentChecked = defineHook<[nodeId: string]>();
