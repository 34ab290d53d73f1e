import * as z from 'zod';
import { formatUsd } from '../format.js';
import { plural } from '../text.js';
import { defineEvent } from './definition.js';

export const nodeOnline = defineEvent({
  type: 'node.online',
  meaning: 'A node joined, came back, or is no longer degraded.',
  data: z.object({}),
});

export const nodeDegraded = defineEvent({
  type: 'node.degraded',
  meaning: 'A node is connected, but something keeps it from working properly.',
  data: z.object({ detail: z.string() }),
  describe: ({ detail }) => detail,
});

export const nodeOffline = defineEvent({
  type: 'node.offline',
  meaning: 'A node stopped, or missed its heartbeats.',
  data: z.object({ detail: z.string() }),
  describe: ({ detail }) => detail,
});

export const eventsMissing = defineEvent({
  type: 'node.events_missing',
  meaning: "The log lacks some of a node's events: its numbering has a gap, or its spool was filling.",
  data: z.object({ detail: z.string() }),
  describe: ({ detail }) => detail,
});

export const eventRefused = defineEvent({
  type: 'node.event_refused',
  meaning: 'A node sent an event that is not its to tell. It changed nothing. Each kind is logged once.',
  data: z.object({ type: z.string(), why: z.string() }),
  describe: ({ type, why }) => `${type}: ${why}`,
});

export const supervisorRestored = defineEvent({
  type: 'supervisor.restored',
  meaning: 'The supervisor has started from a backup. The log has a gap from `backupAt` up to this event.',
  data: z.object({ backupAt: z.string() }),
  describe: ({ backupAt }) => `From the backup of ${backupAt}. What was logged after that is lost.`,
});

export const nodeResynced = defineEvent({
  type: 'node.retold',
  meaning:
    'After a restore, a node has told its sessions and their usage again. The runs that the backup lacks are named, and ended.',
  data: z.object({
    sessions: z.number(),
    unreadSessions: z.number(),
    costUsd: z.number(),
    unknownRuns: z.array(z.string()),
  }),
  describe: ({ sessions, unreadSessions, costUsd, unknownRuns }) =>
    [
      `${plural(sessions, 'session')}, with about ${formatUsd(costUsd)} of usage.`,
      unreadSessions > 0 && `The usage of ${unreadSessions} more could not be read.`,
      unknownRuns.length > 0 && `Not in the backup, and ended: ${unknownRuns.join(', ')}.`,
    ]
      .filter(Boolean)
      .join(' '),
});

export const nodeUpgradeEnded = defineEvent({
  type: 'node.upgrade_ended',
  meaning: "A node's turn in an upgrade has ended.",
  data: z.object({ upgradeId: z.string(), state: z.string(), detail: z.string().nullable() }),
  describe: ({ state, detail }) => [state, detail].filter(Boolean).join(': '),
});

export const configReloaded = defineEvent({
  type: 'config.reloaded',
  meaning: "A reload has changed some of the supervisor's settings.",
  data: z.object({ changed: z.array(z.string()), by: z.string() }),
  describe: ({ changed, by }) => `${changed.join(', ')}, by ${by}`,
});

export const alertRaised = defineEvent({
  type: 'alert.raised',
  meaning: 'Something needs attention. `status` shows it until its cause clears.',
  data: z.object({ cause: z.string(), message: z.string(), hint: z.string() }),
  describe: ({ message, hint }) => `${message} ${hint}`,
});

export const alertCleared = defineEvent({
  type: 'alert.cleared',
  meaning: 'The cause of an alert is gone.',
  data: z.object({ cause: z.string() }),
  describe: ({ cause }) => cause,
});

export const nodeChanged = defineEvent({
  type: 'node.changed',
  meaning: 'An admin began or ended the draining of a node, or removed it.',
  data: z.object({ change: z.enum(['draining', 'in_service', 'removed']), by: z.string() }),
  describe: ({ change, by }) => `${change}, by ${by}`,
});
