import { existsSync } from 'node:fs';
import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { git, gitPath, headCommit, succeeds } from './git.js';
import type { Workspace } from './workspace.js';

/** A copy of a repository's index. It spares hashing unchanged files, and leaves the real one alone. */
export class ScratchIndex {
  private constructor(
    private readonly directory: string,
    private readonly contextFolder: string,
    private readonly file: string,
  ) {}

  /** Lends `work` an index that holds the tracked and unignored files as they stand. */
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
    const folder = await mkdtemp(join(tmpdir(), 'hal-index-'));
    try {
      return await work(new ScratchIndex(directory, contextFolder, join(folder, 'index')));
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  async fill(): Promise<void> {
    const original = await gitPath(this.directory, 'index');
    // git tells from the index's own time which entries it cannot trust.
    if (existsSync(original)) await cp(original, this.file, { preserveTimestamps: true });
    await this.revealHiddenEdits();
    await this.addFiles();
  }

  /** Changes the files outside the notes into those of a tree. */
  async switchFilesTo(tree: string): Promise<void> {
    await this.git(['read-tree', '-m', '-u', await this.treeWithoutContext(), tree]);
  }

  /** Changes the files and the notes into those of a commit, but leaves the `spared` where they are. */
  async switchAllTo(commit: string, spared: string[]): Promise<void> {
    await this.git(['update-index', '--force-remove', '-z', '--stdin'], spared.join('\0'));
    await this.git(['read-tree', '-m', '-u', await this.treeWithContext(), commit]);
  }

  /** The tree with a commit's notes in place of its own. */
  async treeWithContextOf(commit: string): Promise<string> {
    await this.treeWithoutContext();
    const notes = `${commit}:${this.contextFolder}`;
    if (await succeeds(this.directory, ['cat-file', '-e', notes]))
      await this.git(['read-tree', `--prefix=${this.contextFolder}/`, notes]);
    return this.git(['write-tree']);
  }

  async treeWithContext(): Promise<string> {
    if (existsSync(join(this.directory, this.contextFolder)))
      await this.git(['add', '--force', '--sparse', '--', this.contextFolder]);
    return this.git(['write-tree']);
  }

  async treeWithoutContext(): Promise<string> {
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
    // Through a file, as a string would not keep every line end and encoding.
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

  /** git passes over files that are marked assume-unchanged or skip-worktree, but a check reads them. */
  private async revealHiddenEdits(): Promise<void> {
    const marked = (await this.list('-v'))
      .filter((entry) => /^[a-zS]/.test(entry))
      .map((entry) => entry.slice(2));
    const present = marked.filter((path) => existsSync(join(this.directory, path)));
    if (present.length === 0) return;

    for (const flag of ['--no-assume-unchanged', '--no-skip-worktree']) {
      await this.git(['update-index', flag, '-z', '--stdin'], present.join('\0'));
    }
  }

  private async addFiles(): Promise<void> {
    const add = ['add', '--all', '--sparse', '--', '.'];
    try {
      await this.git(add);
    } catch {
      // git refuses everything over a nested repository that has no commit, as `cargo new` leaves one.
      await this.git([
        ...add,
        ...(await this.emptyRepositories()).map((path) => `:(exclude,literal)${path}`),
      ]);
    }
  }

  private async emptyRepositories(): Promise<string[]> {
    const nested = (await this.list('--others', '--exclude-standard')).filter((path) => path.endsWith('/'));
    const heads = await Promise.all(nested.map((path) => headCommit(join(this.directory, path))));
    return nested.filter((_path, index) => heads[index] === null);
  }

  private async list(...flags: string[]): Promise<string[]> {
    return (await this.git(['ls-files', '-z', ...flags])).split('\0');
  }

  private async git(args: string[], input?: string): Promise<string> {
    return git(this.directory, args, { env: { GIT_INDEX_FILE: this.file }, input });
  }
}
