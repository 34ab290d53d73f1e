// Throwaway checkouts, in which verify runs on files that are not exactly those of the run's directory.
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import { HalError } from '../../protocol/errors.js';
import { git, ignoredEntries, statOf, type Workspace } from '../workspace/index.js';
import { makeClone } from '../worktrees/index.js';

const MOST_COPIED_KB = 2 * 1024 * 1024;
const FIXES = 'fixes.patch';
const COPY_LIMIT_MS = 4 * 60_000;

async function kilobytesOf(path: string): Promise<number> {
  const { stdout } = await execa('du', ['-sk', path], { reject: false, timeout: COPY_LIMIT_MS });
  return Number.parseInt(stdout, 10) || 0;
}

export class VerifyCopies {
  constructor(private readonly folder: string) {}

  directoryOf(jobId: string, { directory }: Workspace): string {
    return join(this.folder, jobId, basename(directory));
  }

  /**
   * A commit's files, with the ignored ones of the run's directory, such as its installed packages. What is too much
   * to copy is linked if `mayShare`, and is else refused.
   */
  async make(
    jobId: string,
    source: Workspace,
    commit: string,
    { mayShare }: { mayShare: boolean },
  ): Promise<string> {
    const directory = this.directoryOf(jobId, source);
    await this.remove(jobId);
    await makeClone({ source: source.directory, directory, commit, branch: null });

    let room = MOST_COPIED_KB;
    for (const entry of await ignoredEntries(source)) {
      const [from = '', to = ''] = [source.directory, directory].map((top) =>
        join(top, entry.replace(/\/$/, '')),
      );
      if (statOf(to)) continue;
      mkdirSync(dirname(to), { recursive: true });

      const size = entry.endsWith('/') ? await kilobytesOf(from) : (statOf(from)?.size ?? 0) / 1024;
      if (size > room && !mayShare) throw new HalError('too_large', 'its ignored files are over 2 GB');
      if (size > room) symlinkSync(from, to);
      else {
        room -= size;
        // Several times faster than Node's own on a folder of packages. A socket or an unreadable file fails alone.
        const { timedOut } = await execa('cp', ['-RPp', from, to], { reject: false, timeout: COPY_LIMIT_MS });
        if (timedOut) throw new HalError('too_large', 'its ignored files take too long to copy');
      }
    }
    return directory;
  }

  /** Makes in the run's directory the changes that verify has made to tracked files, but for those `spared`. */
  async bringFixes(jobId: string, workspace: Workspace, spared: string[]): Promise<void> {
    const directory = this.directoryOf(jobId, workspace);
    const patch = join(this.folder, jobId, FIXES);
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

  /** Only a copy of the result itself has fixes to give, and only to a run that commits. */
  expectFixes(jobId: string): void {
    writeFileSync(join(this.folder, jobId, FIXES), '');
  }

  expectsFixes(jobId: string): boolean {
    return existsSync(join(this.folder, jobId, FIXES));
  }

  has(jobId: string): boolean {
    return existsSync(join(this.folder, jobId));
  }

  async remove(jobId: string): Promise<void> {
    await rm(join(this.folder, jobId), { recursive: true, force: true });
  }
}
