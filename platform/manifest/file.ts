import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { applyEdits, modify } from 'jsonc-parser';
import type { ManifestBundle } from '../../protocol/environment/manifest.js';
import { ConfigDocument } from '../config/document.js';
import { valueAt } from '../config/lookup.js';
import { decodeText, readTextIfPresent, writeDurably } from '../files.js';
import { isInside, realPathOf } from '../paths.js';
import { type LoadedManifest, loadManifest } from './load.js';

const FORMATTING = { formattingOptions: { insertSpaces: true, tabSize: 2 } };
const BLANK = '{\n  "version": "1.0",\n  "projects": {}\n}\n';

/** env-manifest.json and the templates beside it. */
export class ManifestFile {
  /** Every file that has been read or looked for. */
  readonly consulted: Set<string>;

  constructor(readonly path: string) {
    this.consulted = new Set([path]);
  }

  get exists(): boolean {
    return existsSync(this.path);
  }

  load(): LoadedManifest {
    return loadManifest(ConfigDocument.read(this.path), this.readTemplate);
  }

  /** For a supervisor, which may have the templates that are not here. So it is that one which checks them. */
  bundleToSend(): ManifestBundle {
    return loadManifest(ConfigDocument.read(this.path), this.readTemplate, { lenient: true }).bundle;
  }

  readonly readTemplate = (path: string): string | undefined => {
    this.consulted.add(join(dirname(this.path), path));
    const file = this.templateFile(path);
    if (!existsSync(file)) return undefined;
    if (!statSync(file).isFile()) throw new Error('it is not a file');

    const text = decodeText(readFileSync(file));
    if (/[\0\ufffd]/.test(text)) throw new Error('it is not text in UTF-8');
    return text;
  };

  /** Throws if a symbolic link leads it away. */
  templateFile(path: string): string {
    const folder = realPathOf(dirname(this.path));
    const file = realPathOf(join(folder, path));
    if (!isInside(folder, file)) throw new Error("a symbolic link leads it out of the manifest's folder");
    return file;
  }

  /** Rewrites only the templates and the values that differ, so that comments elsewhere stay. */
  write({ projects, templates }: Pick<ManifestBundle, 'projects' | 'templates'>): void {
    for (const [path, text] of Object.entries(templates)) replace(this.templateFile(path), text);

    const { text, written } = this.textToEdit();
    replace(realPathOf(this.path), edited(text, ['projects'], written, projects));
  }

  /** A file that is broken is somebody's unfinished edit. It is kept beside the new one. */
  private textToEdit(): { text: string; written: unknown } {
    const text = readTextIfPresent(this.path);
    if (text === undefined) return { text: BLANK, written: {} };
    try {
      // Leniently, as the new templates need not fit the old variables.
      return { text, written: this.bundleToSend().projects };
    } catch {
      replace(`${this.path}.refused`, text);
      return { text: BLANK, written: {} };
    }
  }
}

function isSection(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function edited(text: string, path: string[], before: unknown, after: unknown): string {
  if (isDeepStrictEqual(before, after)) return text;
  if (!isSection(before) || !isSection(after)) return applyEdits(text, modify(text, path, after, FORMATTING));

  return Object.keys({ ...before, ...after }).reduce(
    (result, key) => edited(result, [...path, key], valueAt(before, [key]), valueAt(after, [key])),
    text,
  );
}

function replace(file: string, text: string): void {
  if (readTextIfPresent(file) === text) return;
  writeDurably(file, text, statSync(file, { throwIfNoEntry: false })?.mode ?? 0o644);
}
