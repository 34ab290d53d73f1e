import { existsSync, mkdirSync, readdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../../../platform/hash.js';
import { shorten } from '../../../protocol/text.js';
import type { Workspace } from '../git/index.js';
import { BLANK_NOTES, CURRENT_TASK, editNote, PROGRESS, readNote } from './context-folder.js';

const SESSION_LOG = 'SESSION_LOG';
const ARCHIVE = 'archive';
const QUOTED_CHARACTERS = 8000;

/** Keeps both ends, as sessions add to either. */
function withoutMiddle(text: string): string {
  if (text.length <= QUOTED_CHARACTERS) return text;
  return `${shorten(text, QUOTED_CHARACTERS / 2)}\n[Cut here. Read the file for the rest.]\n${text.slice(-QUOTED_CHARACTERS / 2).replace(/^[\udc00-\udfff]/, '')}`;
}

/** What one session leaves to the next in .context/. */
export class SessionNotes {
  private readonly folder: string;

  constructor(private readonly workspace: Workspace) {
    this.folder = join(workspace.directory, workspace.contextFolder);
  }

  /** Changes when the notes do. */
  fingerprint(): string {
    const texts = this.paths().map((path) => [path, this.read(path)]);
    return sha256(JSON.stringify(texts));
  }

  /** The non-empty notes, formatted for a new session's first prompt. */
  quote(): string[] {
    return this.paths()
      .filter((path) => this.read(path).trim() !== '' && this.read(path) !== BLANK_NOTES[path])
      .map(
        (path) => `--- ${this.workspace.contextFolder}/${path} ---\n${withoutMiddle(this.read(path).trim())}`,
      );
  }

  /** Moves the notes to archive/NAME, where no session is told to look. */
  archive(name: string): void {
    const archive = join(this.folder, ARCHIVE, name);
    for (const path of [PROGRESS, CURRENT_TASK, SESSION_LOG].filter((one) =>
      existsSync(join(this.folder, one)),
    )) {
      mkdirSync(archive, { recursive: true });
      if (!existsSync(join(archive, path))) renameSync(join(this.folder, path), join(archive, path));
    }
  }

  /** Adds a file to the session log, and names it in PROGRESS.md. A repeat changes nothing. */
  addLog(name: string, text: string): void {
    // Throws if the project's folder is gone, so that mkdir does not recreate it.
    statSync(this.workspace.directory);
    mkdirSync(join(this.folder, SESSION_LOG), { recursive: true });
    writeFileSync(join(this.folder, SESSION_LOG, name), text);

    const pointer = `A session ended before its notes were complete. Hal wrote down what it could in ${SESSION_LOG}/${name}.`;
    editNote(join(this.folder, PROGRESS), (notes) =>
      notes.includes(pointer) ? notes : `${notes}\n${pointer}\n`,
    );
  }

  private paths(): string[] {
    return [PROGRESS, CURRENT_TASK, ...this.newestLog()];
  }

  private newestLog(): string[] {
    const log = join(this.folder, SESSION_LOG);
    if (!existsSync(log) || !statSync(log).isDirectory()) return [];

    const files = readdirSync(log, { withFileTypes: true }).filter((entry) => entry.isFile());
    const paths = files.map(({ name }) => `${SESSION_LOG}/${name}`);
    const modifiedAt = (path: string): number => statSync(join(this.folder, path)).mtimeMs;
    return paths.toSorted((a, b) => modifiedAt(b) - modifiedAt(a)).slice(0, 1);
  }

  private read(path: string): string {
    return readNote(join(this.folder, path));
  }
}
