// Temporary clones in which verify runs when the run's directory does not match the commit under test.
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { git, ignoredEntries, type Workspace } from '../git/index.js';
import { makeClone } from '../worktrees/index.js';
import { copyIgnored } from './copy-ignored.js';

/** A marker file: verify's edits in this copy are to be applied to the run's directory. */
const TAKES_FIXES = 'takes-fixes';

interface CopyOptions {
  commit: string;
  /** Ignored entries to leave out. */
  without: string[];
  /** Oversized ignored folders may be symlinked to the run's. */
  mayShare: boolean;
  takesFixes: boolean;
}

export class VerifyCopies {
  constructor(private readonly folder: string) {}

  private directoryOf(jobId: string, { directory }: Workspace): string {
    return join(this.folder, jobId, basename(directory));
  }

  /** Clones the commit, and copies in the ignored files of the run's directory. */
  async make(
    jobId: string,
    source: Workspace,
    { commit, without, mayShare, takesFixes }: CopyOptions,
  ): Promise<string> {
    const directory = this.directoryOf(jobId, source);
    await this.remove(jobId);
    await makeClone({ source: source.directory, directory, commit, branch: null });
    const entries = (await ignoredEntries(source)).filter((entry) => !without.includes(entry));
    await copyIgnored(entries, { source: source.directory, directory, mayShare });
    if (takesFixes) writeFileSync(join(this.folder, jobId, TAKES_FIXES), '');
    return directory;
  }

  /**
   * Applies verify's edits of tracked files to the run's directory, except for the `spared` paths, unless they are
   * there already. Returns false if they conflict.
   */
  async applyFixes(jobId: string, workspace: Workspace, spared: string[]): Promise<boolean> {
    const paths = ['.', ...spared.map((path) => `:(exclude,literal)${path}`)];
    // Not with `--output`: on a full disk git leaves that file empty, and reports success.
    const patch = await git(
      this.directoryOf(jobId, workspace),
      ['diff-index', '--patch', '--binary', '--ignore-submodules', 'HEAD', '--', ...paths],
      { isBinary: true },
    );
    if (patch === '') return true;

    const apply = (...flags: string[]): Promise<string> =>
      git(workspace.directory, ['apply', '--whitespace=nowarn', ...flags], {
        input: Buffer.from(patch, 'latin1'),
      });
    const fits = (...flags: string[]): Promise<boolean> =>
      apply('--check', ...flags).then(
        () => true,
        () => false,
      );
    if (!(await fits())) return fits('--reverse');
    await apply();
    return true;
  }

  takesFixes(jobId: string): boolean {
    return existsSync(join(this.folder, jobId, TAKES_FIXES));
  }

  has(jobId: string): boolean {
    return existsSync(join(this.folder, jobId));
  }

  async removeUnused(isInUse: (jobId: string) => boolean): Promise<void> {
    for (const jobId of existsSync(this.folder) ? readdirSync(this.folder) : [])
      if (!isInUse(jobId)) await this.remove(jobId);
  }

  async remove(jobId: string): Promise<void> {
    // First, or what a crash here leaves would pass for verify's deletions.
    if (this.takesFixes(jobId)) await rm(join(this.folder, jobId, TAKES_FIXES), { force: true });
    await rm(join(this.folder, jobId), { recursive: true, force: true });
  }
}
