import { z } from 'zod';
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
