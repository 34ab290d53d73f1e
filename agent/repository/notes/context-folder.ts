import { isUtf8 } from 'node:buffer';
import { accessSync, constants, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../../platform/attempt.js';
import { decodeText, readTextIfPresent } from '../../../platform/files.js';
import { readTaskOrSummary, readStatus, resetStatus } from '../../../protocol/status-line/index.js';
import { oneLine } from '../../../protocol/text.js';
import type { Report } from '../../../protocol/turns.js';
import { excludeFromGit, type Workspace } from '../git/index.js';

export const PROGRESS = 'PROGRESS.md';
export const CURRENT_TASK = 'CURRENT_TASK.md';

export const BLANK_NOTES: Record<string, string> = {
  [PROGRESS]: '# Progress\n\nStatus: in_progress\n',
  [CURRENT_TASK]: '# Current task\n\nStatus: in_progress\n',
  'DECISIONS.md': '# Decisions\n',
};

/** An unreadable file reads as empty, which counts as in_progress. */
export function readNote(file: string): string {
  return attempt(() => readTextIfPresent(file)) ?? '';
}

/** Text in an encoding that Hal does not know, such as CP949, keeps its bytes. */
export function editNote(file: string, change: (text: string) => string): void {
  const bytes = existsSync(file) ? readFileSync(file) : Buffer.alloc(0);
  const isKnown = isUtf8(bytes) || !decodeText(bytes).includes('\ufffd');
  const text = isKnown ? decodeText(bytes) : bytes.toString('latin1');
  const changed = change(text);
  if (changed !== text) writeFileSync(file, changed, isKnown ? 'utf8' : 'latin1');
}

/** Preserves the reason for `blocked`, which resetting the status line would lose. */
function blockedReasonOf(notes: string): string {
  const { status, reason } = readStatus(notes);
  return status === 'blocked' && reason ? `\nThe last session was blocked: ${reason}\n` : '';
}

/** A project's .context/, where sessions keep their notes and say how far they are. */
export class ContextFolder {
  private readonly path: string;

  constructor(private readonly workspace: Workspace) {
    this.path = join(workspace.directory, workspace.contextFolder);
  }

  hasNotes(): boolean {
    return [PROGRESS, CURRENT_TASK].some((name) => readTaskOrSummary(this.read(name)) !== undefined);
  }

  currentTask(): string | null {
    return readTaskOrSummary(this.read(CURRENT_TASK)) ?? null;
  }

  /** The report that the status lines give. The model's last message is preferred as its summary. */
  report(lastMessage: string): Report {
    const [progress, task] = [readStatus(this.read(PROGRESS)), readStatus(this.read(CURRENT_TASK))];
    const blocked = [progress, task].find(({ status }) => status === 'blocked');
    const summary = oneLine(
      blocked?.reason || lastMessage || (readTaskOrSummary(this.read(PROGRESS)) ?? ''),
      300,
    );

    if (blocked) return { status: 'blocked', summary };
    if (progress.status === 'done') return { status: 'done', summary };
    return { status: task.status === 'done' ? 'task_done' : 'in_progress', summary };
  }

  /** Sets both status lines to in_progress, so that an earlier `done` cannot end the new session's work. */
  async prepareForSession(): Promise<void> {
    await this.make();
    for (const name of [PROGRESS, CURRENT_TASK])
      this.rewrite(name, (text) => resetStatus(text || (BLANK_NOTES[name] ?? '')) + blockedReasonOf(text));
  }

  async addBlank(name: string): Promise<void> {
    await this.make();
    this.rewrite(name, (text) => text || (BLANK_NOTES[name] ?? ''));
  }

  /** A new prompt cancels what the session has reported before it. */
  clearReport(): void {
    for (const name of [PROGRESS, CURRENT_TASK])
      this.rewrite(name, (text) => (readStatus(text).status === 'in_progress' ? text : resetStatus(text)));
  }

  markDone(): void {
    for (const name of [PROGRESS, CURRENT_TASK])
      this.rewrite(name, (text) => text && resetStatus(text, 'done'));
  }

  private async make(): Promise<void> {
    await excludeFromGit(this.workspace.directory, `${this.workspace.contextFolder}/`);
    mkdirSync(this.path, { recursive: true });
    // Hal may have nothing to change here, but the session has.
    for (const path of [this.path, join(this.path, PROGRESS), join(this.path, CURRENT_TASK)].filter(
      existsSync,
    ))
      accessSync(path, constants.W_OK);
  }

  private read(name: string): string {
    return readNote(join(this.path, name));
  }

  private rewrite(name: string, change: (text: string) => string): void {
    editNote(join(this.path, name), change);
  }
}
