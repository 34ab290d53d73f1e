import * as z from 'zod';
import { NO_COMMAND, CheckItem, describeCheck, describeFix, Drift, Fix } from '../environment/report.js';
import { defineEvent } from './definition.js';

export const manifestUpdated = defineEvent({
  type: 'env.manifest.updated',
  meaning: 'A new revision of the manifest or its templates is in force.',
  data: z.object({ revision: z.number(), by: z.string() }),
  describe: ({ revision, by }) => `revision ${revision}, by ${by}`,
});

export const envCheckFailed = defineEvent({
  type: 'env.check.fail',
  meaning: 'A check of an environment fails that did not fail before. `failures` has all that fail now.',
  data: z.object({ failures: z.array(CheckItem) }),
  describe: ({ failures }) => failures.map(describeCheck).join('; '),
});

export const envDriftDetected = defineEvent({
  type: 'env.drift.detected',
  meaning: 'Files have begun to differ from the manifest.',
  data: z.object({ drift: z.array(Drift) }),
  describe: ({ drift }) => drift.map(({ file, type }) => `${file} is ${type}`).join(', '),
});

export const envReady = defineEvent({
  type: 'env.ready',
  meaning: 'An environment that was `missing` can take runs.',
  data: z.object({ status: z.string() }),
  describe: ({ status }) => status,
});

export const provisionComplete = defineEvent({
  type: 'env.provision.complete',
  meaning: 'Files were written, or an install passed its check.',
  data: z.object({ fixes: z.array(Fix), installed: z.string().nullable() }),
  describe: ({ fixes, installed }) =>
    installed ? `installed ${installed}` : fixes.map(describeFix).join(', '),
});

export const manualRequired = defineEvent({
  type: 'env.provision.manual_required',
  meaning: 'A fix takes an admin. With no `command` there is no approval, and a person has to do it.',
  data: z.object({
    package: z.string(),
    reason: z.string(),
    command: z.string().nullable(),
    obstacle: z.string().nullable(),
    approvalId: z.string().nullable(),
  }),
  describe: ({ reason, command, obstacle }) =>
    [`${reason}.`, obstacle, command ?? NO_COMMAND].filter(Boolean).join(' '),
});

export const provisionFailed = defineEvent({
  type: 'env.provision.failed',
  meaning: 'An install has ended, and its check still fails. `output` is the end of what it printed.',
  data: z.object({ package: z.string(), jobId: z.string(), detail: z.string(), output: z.string() }),
  describe: ({ detail }) => detail,
});

export const agentMdUpdated = defineEvent({
  type: 'agent-md.updated',
  meaning: "Hal wrote a project's AGENT.md.",
  data: Fix,
  describe: describeFix,
});
