import { copyFileSync, existsSync, readFileSync, renameSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { applyEdits, modify } from 'jsonc-parser';
import type { BackedUpFile, ManifestBundle } from '../../protocol/environment/manifest.js';
import { attempt } from '../attempt.js';
import { ConfigDocument } from '../config/document.js';
import { valueAt } from '../config/lookup.js';
import { backupPathOf, decodeText, readTextIfPresent, writeAtomically } from '../files.js';
import { isInside, resolveRealPath } from '../paths.js';
import { type LoadedManifest, loadManifest, type ManifestSource } from './load.js';
import { isOptionalTemplate } from './specs.js';

const FORMATTING = { formattingOptions: { insertSpaces: true, tabSize: 2 } };
const EMPTY_MANIFEST = '{\n  "version": "1.0",\n  "projects": {}\n}\n';

type Contents = Pick<ManifestBundle, 'projects' | 'templates'>;

export interface ManifestChange extends Contents {
  /** Templates to remove. They are renamed to backup copies. */
  surplus?: string[];
}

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

  /** Ignores template problems: the supervisor may have templates that are missing here, and checks them itself. */
  bundleToSend(): ManifestBundle {
    return loadManifest(ConfigDocument.read(this.path), this.readTemplate, { lenient: true }).bundle;
  }

  /** Validates a change before it is written. Templates that it does not include are read from disk. */
  plan(
    values: ManifestSource['values'],
    templates: Contents['templates'],
    { isWhole }: { isWhole: boolean },
  ): { loaded: LoadedManifest; change: ManifestChange } {
    const surplus = new Set<string>();
    const loaded = loadManifest({ values }, (path) => {
      // If `templates` is the whole set, an optional template that it omits is to be removed.
      if (isWhole && templates[path] === undefined && isOptionalTemplate(path)) surplus.add(path);
      return surplus.has(path) ? undefined : (templates[path] ?? this.readTemplate(path));
    });
    return { loaded, change: { projects: loaded.bundle.projects, templates, surplus: [...surplus] } };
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

  templateFile(path: string): string {
    const folder = resolveRealPath(dirname(this.path));
    const file = resolveRealPath(join(folder, path));
    if (!isInside(folder, file)) throw new Error("a symbolic link leads it out of the manifest's folder");
    return file;
  }

  /**
   * Rewrites only the templates and values that differ, so that comments survive. A file that differs from the revision
   * in force holds someone's unapplied edit, so it is backed up first.
   */
  write({ projects, templates, surplus = [] }: ManifestChange, inForce: Contents): BackedUpFile[] {
    const written = this.projectsOnDisk();
    const kept: BackedUpFile[] = [];

    for (const [path, text] of Object.entries(templates)) {
      const file = this.templateFile(path);
      const found = readTextIfPresent(file);
      if (found !== undefined && found !== text && found !== inForce.templates[path])
        kept.push(backUp(file, copyFileSync));
      writeIfChanged(file, text);
    }
    for (const path of surplus) {
      // Move a symbolic link, not its target, which another template may share.
      const file = join(this.templateFile(dirname(path)), basename(path));
      if (existsSync(file)) kept.push(backUp(file, renameSync));
    }

    const isKnown = [inForce.projects, projects].some((known) => isDeepStrictEqual(known, written));
    if (this.exists && !isKnown) kept.push(backUp(this.path, copyFileSync));
    const text = (written && readTextIfPresent(this.path)) ?? EMPTY_MANIFEST;
    writeIfChanged(resolveRealPath(this.path), applyChanges(text, ['projects'], written ?? {}, projects));
    return kept;
  }

  /** The projects in the file on disk, or undefined if it is missing or invalid. Template problems are ignored. */
  private projectsOnDisk(): Contents['projects'] | undefined {
    return attempt(() => this.bundleToSend().projects);
  }
}

function backUp(file: string, transfer: (from: string, to: string) => void): BackedUpFile {
  const copy = backupPathOf(file);
  transfer(file, copy);
  return { file, copy };
}

function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function applyChanges(text: string, path: string[], before: unknown, after: unknown): string {
  if (isDeepStrictEqual(before, after)) return text;
  if (!isObject(before) || !isObject(after)) return applyEdits(text, modify(text, path, after, FORMATTING));

  return Object.keys({ ...before, ...after }).reduce(
    (result, key) => applyChanges(result, [...path, key], valueAt(before, [key]), valueAt(after, [key])),
    text,
  );
}

function writeIfChanged(file: string, text: string): void {
  if (readTextIfPresent(file) === text) return;
  writeAtomically(file, text, statSync(file, { throwIfNoEntry: false })?.mode ?? 0o644);
}
