import { statfs, writeFile } from 'node:fs/promises';
import { cpus, freemem, totalmem } from 'node:os';
import { join } from 'node:path';
import { explainError } from '../../platform/file-errors.js';
import type { Resources } from '../../protocol/records/index.js';
import { sentence } from '../../protocol/text.js';
import type { NodeAlert, ResultFrame } from '../../protocol/wire.js';

const NEARLY_FULL_MB = 500;
const FULL_MB = 1;
/** Longer than the wait before a request that has failed comes again. */
const FAILED_REQUEST_ALERT_MS = 30_000;

export function isNearlyFull(
  disk: { blocks: number; bavail: number; bsize: number } | undefined,
  limitMb: number = NEARLY_FULL_MB,
): boolean {
  // Some network file systems report no size at all.
  return disk !== undefined && disk.blocks > 0 && disk.bavail * disk.bsize < limitMb * 2 ** 20;
}

function cpuTimes(): { busy: number; total: number } {
  return cpus().reduce(
    (sum, { times: { user, nice, sys, irq, idle } }) => ({
      busy: sum.busy + user + nice + sys + irq,
      total: sum.total + user + nice + sys + irq + idle,
    }),
    { busy: 0, total: 0 },
  );
}

/** Measures the machine's load. CPU use is the mean since the reading before. */
export class ResourceMeter {
  private before = { busy: 0, total: 0 };
  private diskUsedGb = 0;
  private fullDisks: string[] = [];
  private writeFailure: Omit<NodeAlert, 'key'> | undefined;
  private failedRequest: { alert: Omit<NodeAlert, 'key'>; at: number } | undefined;

  /** Usage is reported for the first project's disk. All are checked for low space. */
  constructor(
    private readonly projectFolders: string[],
    private readonly dataFolder: string,
  ) {}

  get alerts(): NodeAlert[] {
    const { alert, at = 0 } = this.failedRequest ?? {};
    const failure = this.writeFailure ?? (Date.now() - at < FAILED_REQUEST_ALERT_MS ? alert : undefined);
    return failure ? [{ key: 'disk', ...failure }] : [];
  }

  /** Only a write shows a quota on a project's disk, and a request that fails for it is repeated without end. */
  noteResult(result: ResultFrame): ResultFrame {
    const { error } = result;
    if (error?.code === 'storage_failed')
      this.failedRequest = { alert: { message: error.message, hint: error.hint }, at: Date.now() };
    return result;
  }

  get problems(): string[] {
    return this.fullDisks;
  }

  /** Never waits: a hung disk must not delay a heartbeat, so the disk's figure is that of the last refresh. */
  read(): Resources {
    const now = cpuTimes();
    const cpuShare = (now.busy - this.before.busy) / Math.max(1, now.total - this.before.total);
    this.before = now;
    void this.refreshDisk();
    return {
      cpuPercent: Math.round(cpuShare * 1000) / 10,
      ramUsedMb: Math.round((totalmem() - freemem()) / 2 ** 20),
      diskUsedGb: this.diskUsedGb,
    };
  }

  async refreshDisk(): Promise<void> {
    const paths = [...this.projectFolders, this.dataFolder];
    const disks = await Promise.all(paths.map((path) => statfs(path).catch(() => undefined)));
    const fullPath = paths.find((_, index) => isNearlyFull(disks[index]));
    this.fullDisks = fullPath
      ? [`The disk of ${fullPath} has less than ${NEARLY_FULL_MB} MB free. Make room on it.`]
      : [];

    const [disk] = disks;
    if (disk) this.diskUsedGb = Math.round(((disk.blocks - disk.bfree) * disk.bsize * 10) / 2 ** 30) / 10;

    const noRoomAt = paths.find((_, index) => isNearlyFull(disks[index], FULL_MB));
    this.writeFailure = noRoomAt
      ? { message: `The disk of ${noRoomAt} is full.`, hint: 'Make room on it.' }
      : await this.tryToWrite();
  }

  /** Free space shows neither a quota, nor a lack of inodes, nor a disk that has turned read-only. */
  private async tryToWrite(): Promise<Omit<NodeAlert, 'key'> | undefined> {
    try {
      await writeFile(join(this.dataFolder, 'write-test'), 'ok', { mode: 0o600 });
      return undefined;
    } catch (error) {
      const { message, hint } = explainError(error);
      return { message: `It cannot write to ${this.dataFolder}. ${sentence(message)}`, hint };
    }
  }
}
