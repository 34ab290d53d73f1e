// Temporary clones in which verify runs when the run's directory does not match the commit under test.
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { git, ignoredEntries, statOf, type Workspace } from '../git/index.js';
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

  /** Applies verify's edits of tracked files to the run's directory, except for the `spared` paths. */
  async applyFixes(jobId: string, workspace: Workspace, spared: string[]): Promise<void> {
    const directory = this.directoryOf(jobId, workspace);
    const patch = join(this.folder, jobId, 'fixes.patch');
    const paths = ['.', ...spared.map((path) => `:(exclude,literal)${path}`)];
    await git(directory, [
      'diff-index',
      '--patch',
      '--binary',
      '--ignore-submodules',
      `--output=${patch}`,
      'HEAD',
      '--',
      ...paths,
    ]);
    if (statOf(patch)?.size) await git(workspace.directory, ['apply', '--whitespace=nowarn', patch]);
  }

  takesFixes(jobId: string): boolean {
    return existsSync(join(this.folder, jobId, TAKES_FIXES));
  }

  has(jobId: string): boolean {
    return existsSync(join(this.folder, jobId));
  }

  /** Removes the copies that a crash left before their job began. */
  async removeUnused(isInUse: (jobId: string) => boolean): Promise<void> {
    for (const jobId of existsSync(this.folder) ? readdirSync(this.folder) : [])
      if (!isInUse(jobId)) await this.remove(jobId);
  }

  async remove(jobId: string): Promise<void> {
    await rm(join(this.folder, jobId), { recursive: true, force: true });
  }
}
