// ACP cannot read a session back, so Hal logs what it sends and receives.

import { appendFileSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { attempt } from '../../../platform/attempt.js';
import { readTextIfPresent } from '../../../platform/files.js';
import { ToolCall, Usage } from '../../../protocol/events/index.js';
import { TranscriptEntry, TurnError } from '../../../protocol/turns.js';
import { RecordFolder } from '../../storage/record-folder.js';
import type { SessionEvent } from '../port.js';

const keyed = z.object({ sessionId: z.string(), key: z.string() });
const UsageEntry = keyed.extend({
  kind: z.literal('usage'),
  usage: Usage,
  calledAt: z.number(),
  hasOtherCalls: z.boolean().optional(),
});

export const AcpSessionRecord = z.object({
  /** Hal's id. The ACP agent's is unique only within its process, and may change after a crash. */
  id: z.string(),
  harnessSessionId: z.string().nullable(),
  directory: z.string(),
  title: z.string().default(''),
  model: z.string().nullable(),
  withheld: z.array(z.string()),
  instructions: z.array(z.string()),
  variables: z.record(z.string(), z.string()),
  /** `text` is null once it has been sent. */
  prompts: z.array(z.object({ key: z.string(), text: z.string().nullable(), answered: z.boolean() })),
  /** What must be prepended to the next prompt. */
  owes: z.array(z.enum(['instructions', 'anchors'])),
  answer: z
    .object({
      id: z.string(),
      text: z.string(),
      end: z.union([z.enum(['partial', 'step', 'final', 'aborted']), TurnError]),
    })
    .nullable(),
  /** How much of the ACP agent's running cost has been reported as usage. */
  toldUsd: z.number(),
  /** What `toldUsd` was as each process began. */
  earlierTotalsUsd: z.array(z.number()).default([]),
  /** The turns that were reported with no cost. A running total covers them, should one come. */
  uncosted: z.array(UsageEntry).default([]),
  /** Those of earlier processes, which may have kept their cost for the next one's total, or have lost it. */
  inherited: z.array(UsageEntry).default([]),
  todos: z.array(z.object({ text: z.string(), done: z.boolean() })),
  closed: z.boolean(),
});
export type AcpSessionRecord = z.infer<typeof AcpSessionRecord>;

const LogEntry = z.discriminatedUnion('kind', [
  UsageEntry,
  keyed.extend({
    kind: z.literal('tool'),
    call: ToolCall,
    signature: z.string(),
    outputLength: z.number().optional(),
  }),
  keyed.extend({ kind: z.literal('compacted') }),
  TranscriptEntry.extend({ kind: z.literal('said') }),
]);
type LogEntry = z.infer<typeof LogEntry>;

/** A harness's sessions on disk: a record of each one's state, and an append-only log of its events. */
export class SessionLogStore {
  readonly records: RecordFolder<AcpSessionRecord>;
  private readonly folder: string;

  constructor(harnessFolder: string) {
    this.records = new RecordFolder(join(harnessFolder, 'sessions'), AcpSessionRecord);
    this.folder = join(harnessFolder, 'diaries');
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
  }

  loadOpen(): AcpSessionRecord[] {
    return this.records.all().filter(({ closed }) => !closed);
  }

  prune(): void {
    this.records.prune(
      ({ closed }) => closed,
      ({ id }) => rmSync(this.fileOf(id), { force: true }),
    );
  }

  append(id: string, entry: SessionEvent | Extract<LogEntry, { kind: 'said' }>): void {
    // The newline comes first, so that a line which a crash cut short cannot corrupt the next.
    appendFileSync(this.fileOf(id), `\n${JSON.stringify(entry)}`, { mode: 0o600 });
  }

  events(id: string): SessionEvent[] {
    return this.read(id).filter((entry) => entry.kind !== 'said');
  }

  transcript(id: string): TranscriptEntry[] {
    return this.read(id).flatMap((entry) => (entry.kind === 'said' ? TranscriptEntry.parse(entry) : []));
  }

  private read(id: string): LogEntry[] {
    const lines = (readTextIfPresent(this.fileOf(id)) ?? '').split('\n');
    return lines.flatMap((line) => attempt(() => LogEntry.parse(JSON.parse(line))) ?? []);
  }

  private fileOf(id: string): string {
    return join(this.folder, `${encodeURIComponent(id)}.jsonl`);
  }
}
