// Requests about a node as a whole.

import * as z from 'zod';
import { DEFAULT_HARNESS } from '../harnesses.js';
import { commitId, defineRequest, forRun, id, emptyObject } from './definition.js';
import { KnownRun } from './known-run.js';
import { RunVerdict } from './runs.js';

export const ResyncedRun = z.object({
  runId: id,
  /** `left` has moved to another node. */
  state: z.enum(['open', 'left', 'ended']),
  project: z.string().nullable(),
  placement: z.number().nullable(),
  /** Set if the run ended as done. */
  commit: commitId.nullable(),
  verdict: RunVerdict.nullable().default(null),
  /** The run's latest session on this node. */
  session: z.object({ id: z.string(), number: z.number() }).nullable(),
  /** Why its snapshot failed. */
  problem: z.string().nullable(),
});
export type ResyncedRun = z.infer<typeof ResyncedRun>;

/**
 * Sent after a restore, which lost the last `lostMs`. The node resends that period's sessions, usage and jobs. It stops
 * the sessions of every run that is not in `spare`, and snapshots those runs.
 */
export const resyncNode = defineRequest({
  name: 'node.retell',
  args: z.object({ lostMs: z.number(), spare: z.array(id), label: id }),
  result: z.object({
    runs: z.array(ResyncedRun),
    sessions: z.number(),
    unreadSessions: z.number(),
    costUsd: z.number(),
  }),
  repeatable: true,
});

/**
 * Tells a node what the supervisor knows of a run there. The node makes the run's record again if it has lost it, and
 * ends the session and the jobs whose records it has lost. It changes nothing else.
 */
export const repairRun = defineRequest({
  name: 'run.repair',
  args: forRun.extend(KnownRun.shape),
  result: emptyObject,
  repeatable: true,
});

/** Deletes an ended run's snapshots, except those of the commit `keep`. If they hold `unlanded` work, all are kept. */
export const pruneSnapshots = defineRequest({
  name: 'workspace.prune',
  args: z.object({
    project: z.string(),
    runId: id,
    keep: commitId.nullable(),
    isDiscarded: z.boolean().default(false),
  }),
  result: z.object({ unlanded: z.boolean().default(false) }),
  repeatable: true,
});

/** The supervisor repeats this until the node runs that build or has rolled back. */
export const upgradeAgent = defineRequest({
  name: 'agent.upgrade',
  args: z.object({ build: z.string().regex(/^[\da-f]{64}$/), upgradeId: id }),
  result: z.object({ state: z.enum(['under_way', 'upgraded', 'rolled_back']), why: z.string().nullable() }),
  repeatable: true,
});

export const readClock = defineRequest({
  name: 'node.clock',
  args: emptyObject,
  result: z.object({ now: z.number() }),
  repeatable: true,
});

/** The providers that the harness is signed in to in a project's directory, and whether it offers these models. */
export const checkProviders = defineRequest({
  name: 'harness.providers',
  args: z.object({
    project: z.string(),
    harness: z.string().default(DEFAULT_HARNESS),
    models: z.array(z.string()),
  }),
  result: z.object({
    /** Null if the harness does not tell. */
    providers: z.array(z.string()).nullable(),
    missingModels: z.array(z.string()),
  }),
  repeatable: true,
});
