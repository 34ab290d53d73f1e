import { basename, dirname, join, relative, resolve } from 'node:path';
import * as z from 'zod';
import { attempt } from '../../../platform/attempt.js';
import { readRecord, readTextIfPresent, writeAtomically, writeRecord } from '../../../platform/files.js';
import { sha256 } from '../../../platform/hash.js';
import { isInside, resolveRealPath } from '../../../platform/paths.js';
import {
  commonGitFolder,
  excludeFromGit,
  excludeRule,
  gitPath,
  isTracked,
} from '../../repository/git/index.js';

const KEPT_HASHES = 20;

/** By file, the hashes of what Hal has written there. */
const WrittenHashes = z.object({ files: z.record(z.string(), z.array(z.string())) });

/** Ignores line endings, which git may convert on checkout. */
export function hashOf(text: string): string {
  return sha256(text.replaceAll('\r\n', '\n'));
}

/** Writes Hal's managed files into a checkout. Their hashes are kept in the git folder, where halctl reads them too. */
export class ManagedCheckout {
  private constructor(
    readonly directory: string,
    private readonly gitFolder: string,
    /** Where git looks for hooks, which core.hooksPath can change. */
    readonly hooksFolder: string,
    private readonly recordFile: string,
  ) {}

  static async open(directory: string): Promise<ManagedCheckout> {
    const [gitFolder, hooksFolder, recordFile] = await Promise.all([
      commonGitFolder(directory),
      gitPath(directory, 'hooks'),
      gitPath(directory, 'hal-files.json'),
    ]);
    return new ManagedCheckout(directory, resolveRealPath(gitFolder), hooksFolder, recordFile);
  }

  pathOf(file: string): string {
    return resolve(this.directory, file);
  }

  nameOf(path: string): string {
    return isInside(this.directory, path) ? relative(this.directory, path) : path;
  }

  /** Whether the file resolves to inside the project. Only a hook may be in the git folder. */
  contains(file: string, { isHook = false }: { isHook?: boolean } = {}): boolean {
    const target = resolveRealPath(this.pathOf(file));
    return isInside(this.gitFolder, target) ? isHook : isInside(this.directory, target);
  }

  wasWritten(file: string, text: string): boolean {
    return this.record()[file]?.includes(hashOf(text)) ?? false;
  }

  recordWritten(file: string, text: string): void {
    if (this.wasWritten(file, text)) return;
    const record = this.record();
    const hashes = [...(record[file] ?? []), hashOf(text)].slice(-KEPT_HASHES);
    writeRecord(this.recordFile, { files: { ...record, [file]: hashes } });
  }

  /** Also excludes an untracked file from git, so that it dirties no run and enters no commit. */
  async write(file: string, content: string | Buffer, mode: number): Promise<void> {
    await this.exclude(file);
    writeAtomically(this.pathOf(file), content, mode);
  }

  async exclude(file: string): Promise<void> {
    const name = this.gitNameOf(file);
    if (name !== undefined) await excludeFromGit(this.directory, name);
  }

  unexclude(file: string): void {
    const others = this.excludeLines().filter((line) => !this.isRuleFor(file, line));
    writeAtomically(this.excludeFile, others.join('\n'), 0o644);
  }

  /** An exclude rule for a file that Hal never wrote is the person's, and does not count. */
  hasOwnExcludeRule(file: string): boolean {
    return Object.hasOwn(this.record(), file) && this.hasRule(file);
  }

  /** Whether the file is untracked and missing from info/exclude. */
  async needsExcludeRule(file: string): Promise<boolean> {
    const name = this.gitNameOf(file);
    if (name === undefined || this.hasRule(file)) return false;
    return !(await isTracked(this.directory, name));
  }

  private get excludeFile(): string {
    return resolveRealPath(join(this.gitFolder, 'info/exclude'));
  }

  private excludeLines(): string[] {
    return (readTextIfPresent(this.excludeFile) ?? '').split('\n');
  }

  private hasRule(file: string): boolean {
    return this.excludeLines().some((line) => this.isRuleFor(file, line));
  }

  private isRuleFor(file: string, line: string): boolean {
    const name = this.gitNameOf(file);
    return name !== undefined && line.replace(/\r$/, '') === excludeRule(name);
  }

  /** The path as git sees it, with symlinked folders resolved. Undefined inside the git folder. */
  private gitNameOf(file: string): string | undefined {
    const path = this.pathOf(file);
    const placed = join(resolveRealPath(dirname(path)), basename(path));
    return isInside(this.gitFolder, placed) ? undefined : this.nameOf(placed);
  }

  private record(): Record<string, string[]> {
    // With no record, every difference counts as a person's edit, which is the safe mistake.
    return attempt(() => readRecord(this.recordFile, WrittenHashes))?.files ?? {};
  }
}
