import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { withTempFolder } from '../../../platform/temp-folder.js';
import { changedFilesIn, type Skipped, STATUS } from './changed-files.js';
import type { FileVersion } from './file-versions.js';
import { git, inGitFolder, splitNul, succeeds } from './git.js';
import type { Workspace } from './workspace.js';

/** For each step, so that a hung filter or disk holds up no run for ever. */
const TIME_LIMIT_MS = 2 * 60_000;

/** A temporary copy of a repository's index. It avoids rehashing unchanged files, and leaves the real one alone. */
export class ScratchIndex {
  /** What `fill` has left out. */
  skipped = new Map<string, Skipped>();

  private constructor(
    private readonly directory: string,
    private readonly contextFolder: string,
    readonly file: string,
  ) {}

  /** Calls `work` with an index of the working tree's tracked and unignored files. */
  static async ofFiles<Value>(
    workspace: Workspace,
    work: (index: ScratchIndex) => Promise<Value>,
  ): Promise<Value> {
    return ScratchIndex.empty(workspace, async (scratch) => {
      await scratch.fill();
      return work(scratch);
    });
  }

  static async empty<Value>(
    { directory, contextFolder }: Workspace,
    work: (index: ScratchIndex) => Promise<Value>,
  ): Promise<Value> {
    return withTempFolder('hal-index-', (folder) =>
      work(new ScratchIndex(directory, contextFolder, join(folder, 'index'))),
    );
  }

  /** The tree of `base`, with these versions in place of its own. */
  static async treeWith(
    workspace: Workspace,
    base: string,
    versions: Map<string, FileVersion>,
  ): Promise<string> {
    return ScratchIndex.empty(workspace, async (index) => {
      await index.resetTo(base);
      await index.put(versions);
      return index.git(['write-tree']);
    });
  }

  async fill(): Promise<void> {
    await this.copy();
    await this.revealHiddenEdits();
    await this.addChanged(await this.git([...STATUS, '--untracked-files=all']));
  }

  /** Loads a commit's files, keeping the real index's flags, such as those of a sparse checkout. */
  async copyAt(commit: string | null): Promise<void> {
    await this.copy();
    await this.git(['read-tree', ...(commit === null ? ['--empty'] : ['--reset', commit])]);
  }

  /** Checks out a tree, leaving the notes alone. */
  async switchFilesTo(tree: string): Promise<void> {
    await this.git(['read-tree', '-m', '-u', await this.treeWithoutNotes(), tree]);
  }

  /** Checks out a commit with its notes, leaving the `spared` paths alone. */
  async switchAllTo(commit: string, spared: string[]): Promise<void> {
    await this.remove(spared);
    await this.git(['read-tree', '-m', '-u', await this.treeWithNotes(), commit]);
  }

  /** The tree with a commit's notes in place of its own. */
  async treeWithNotesOf(commit: string): Promise<string> {
    await this.treeWithoutNotes();
    const notes = `${commit}:${this.contextFolder}`;
    if (await succeeds(this.directory, ['cat-file', '-e', notes]))
      await this.git(['read-tree', `--prefix=${this.contextFolder}/`, notes]);
    return this.git(['write-tree']);
  }

  async treeWithNotes(): Promise<string> {
    if (existsSync(join(this.directory, this.contextFolder))) await this.addNotes();
    return this.git(['write-tree']);
  }

  async put(versions: Map<string, FileVersion>): Promise<void> {
    const entries = [...versions];
    await this.remove(entries.flatMap(([path, version]) => (version === null ? path : [])));
    const input = entries.flatMap(([path, version]) => (version === null ? [] : `${version}\t${path}\0`));
    if (input.length > 0) await this.git(['update-index', '-z', '--index-info'], input.join(''));
  }

  /** Adds files from the working tree, whatever their size. */
  async add(paths: string[]): Promise<void> {
    if (paths.length > 0)
      await this.git(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], paths.join('\0'));
  }

  async remove(paths: string[]): Promise<void> {
    if (paths.length > 0)
      await this.git(['update-index', '--force-remove', '-z', '--stdin'], paths.join('\0'));
  }

  async checkOutAll(): Promise<void> {
    await this.git(['checkout-index', '--all', '--force']);
  }

  async treeWithoutNotes(): Promise<string> {
    await this.git([
      'rm',
      '-r',
      '--cached',
      '--force',
      '--sparse',
      '--quiet',
      '--ignore-unmatch',
      '--',
      this.contextFolder,
    ]);
    return this.git(['write-tree']);
  }

  async resetTo(commit: string | null): Promise<void> {
    await this.git(['read-tree', commit ?? '--empty']);
  }

  /** Whether the files hold what `commit` has changed in one of them since `base`. */
  async holdsChange(base: string, commit: string, path: string): Promise<boolean> {
    // Uses a patch file, as a string would not preserve line endings and encodings.
    const patch = `${this.file}.patch`;
    await this.git([
      'diff-tree',
      '-p',
      '--binary',
      `--output=${patch}`,
      base,
      commit,
      '--',
      `:(literal)${path}`,
    ]);
    return this.git(['apply', '--cached', '--reverse', '--check', '--whitespace=nowarn', patch]).then(
      () => true,
      () => false,
    );
  }

  private async copy(): Promise<void> {
    const original = await inGitFolder(this.directory, 'index');
    // Keep the mtime: git uses it to decide which entries to recheck.
    if (existsSync(original)) await cp(original, this.file, { preserveTimestamps: true });
  }

  /** Clears assume-unchanged and skip-worktree, which hide edits from git but not from verify. */
  private async revealHiddenEdits(): Promise<void> {
    const marked = splitNul(await this.git(['ls-files', '-z', '-v']))
      .filter((entry) => /^[a-zS]/.test(entry))
      .map((entry) => entry.slice(2));
    const present = marked.filter((path) => existsSync(join(this.directory, path)));
    if (present.length === 0) return;

    for (const flag of ['--no-assume-unchanged', '--no-skip-worktree']) {
      await this.git(['update-index', flag, '-z', '--stdin'], present.join('\0'));
    }
  }

  /** The notes are usually ignored, so `git status` omits them. */
  private async addNotes(): Promise<void> {
    const others = await this.git(['ls-files', '-z', '--others', '--', `:(literal)${this.contextFolder}`]);
    await this.addChanged(others.replace(/[^\0]+/g, '? $&'));
  }

  private async addChanged(status: string): Promise<void> {
    const { present, deleted, skipped } = await changedFilesIn(this.directory, status);
    await this.remove(deleted);
    await this.add(present);
    this.skipped = new Map([...this.skipped, ...skipped]);
  }

  private async git(args: string[], input?: string): Promise<string> {
    return git(this.directory, args, { env: { GIT_INDEX_FILE: this.file }, input, timeoutMs: TIME_LIMIT_MS });
  }
}
