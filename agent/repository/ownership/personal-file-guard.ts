import { join } from 'node:path';
import { listTruncated } from '../../../protocol/text.js';
import { bytesOf, type FileVersion, statOf, type Workspace } from '../git/index.js';
import { IgnoredCopies } from './ignored-copies.js';
import { type IgnoredFile, ignoredFiles, pathsByObjectId } from './ignored-files.js';
import { restorePersonalChanges } from './personal-content.js';
import { changesOfPerson, type OwnershipRecord } from './record.js';
import { restoreStashes } from './stashes.js';
import { isStored, type TreeScan } from './tree-scan.js';

/** Restores a person's files that a run destroyed, and emits cautions for those and for any that it cannot restore. */
export class PersonalFileGuard {
  private readonly copies: IgnoredCopies;

  constructor(
    /** Where ignored files are backed up. */
    folder: string,
    private readonly workspace: Workspace,
    private readonly record: OwnershipRecord,
    private readonly caution: (text: string) => void,
  ) {
    this.copies = new IgnoredCopies(folder, record.holder.runId, workspace);
  }

  /** Ignored files written after `since` are a person's. A worktree's are already copies, and get no backup. */
  async backUpIgnored(scan: TreeScan, since: number): Promise<void> {
    const { record } = this;
    const { small, oversized } = await ignoredFiles(this.workspace);
    const isWritten = ({ stats }: IgnoredFile): boolean => stats.ctimeMs >= since;
    const written = small.filter(isWritten);
    for (const [object, path] of await pathsByObjectId(scan, written)) record.originals.set(object, path);
    if (!record.holder.isPersons) return;

    const large = [...oversized, ...this.unstoredChanges()];
    const kept = await this.copies.update(written, large.filter(isWritten));
    record.uncopied = [...small, ...large].flatMap(({ path }) => (kept.has(path) ? [] : path));
  }

  private unstoredChanges(): IgnoredFile[] {
    return changesOfPerson(this.record).flatMap(([path, { after }]) => {
      const stats = isStored(after) ? undefined : statOf(join(this.workspace.directory, path));
      return stats?.isFile() ? { path, top: path, stats } : [];
    });
  }

  /** Call after a turn or a job. Returns whether it restored anything. */
  async restore(
    scan: TreeScan,
    { isEnd, isSettled }: { isEnd: boolean; isSettled: boolean },
  ): Promise<boolean> {
    const { restored, replaced } = await this.copies.restore({ isEnd });
    const changes = isSettled ? await restorePersonalChanges(this.record, scan) : undefined;
    const all = [...(changes?.restored ?? []), ...restored, ...(await restoreStashes(this.record, scan))];
    this.reportRestored({ restored: all, replaced });
    await this.keepOverwritten(changes?.overwritten ?? []);
    this.reportLost();
    return all.length > 0;
  }

  /** Restores the deletions that wait for the run's end. */
  async restoreDeferred(): Promise<void> {
    this.reportRestored(await this.copies.restore({ isEnd: true }));
  }

  async dispose(): Promise<void> {
    await this.copies.dispose();
  }

  private async keepOverwritten(versions: [string, FileVersion][]): Promise<void> {
    const kept: string[] = [];
    for (const [path, version] of versions)
      if (this.copies.keepOverwritten(path, await bytesOf(this.workspace.directory, version)))
        kept.push(path);
    if (kept.length > 0)
      this.caution(
        `The run wrote over a person's uncommitted changes in ${listTruncated(kept)}. ${this.copies.overwrittenFolder} has the files as they were, for 30 days.`,
      );
  }

  private reportLost(): void {
    const { record } = this;
    const lost = record.uncopied.filter((path) => !statOf(join(this.workspace.directory, path)));
    if (lost.length === 0) return;
    record.uncopied = record.uncopied.filter((path) => !lost.includes(path));
    this.caution(`The run deleted a person's files that Hal could keep no copy of: ${listTruncated(lost)}.`);
  }

  private reportRestored({ restored, replaced }: Record<'restored' | 'replaced', string[]>): void {
    if (restored.length > 0)
      this.caution(
        `The run deleted or undid a person's files, and Hal put them back: ${listTruncated(restored)}.`,
      );
    if (replaced.length > 0)
      this.caution(
        `The run replaced ignored or large files: ${listTruncated(replaced)}. ${this.copies.folder} has them as they were, for 30 days.`,
      );
  }
}
