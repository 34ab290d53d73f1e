import { statfs } from 'node:fs/promises';
import { cpus, freemem, totalmem } from 'node:os';
import type { Resources } from '../../protocol/records/index.js';

const NEARLY_FULL_MB = 500;

export function isNearlyFull(disk: { blocks: number; bavail: number; bsize: number } | undefined): boolean {
  // Some network file systems report no size at all.
  return disk !== undefined && disk.blocks > 0 && disk.bavail * disk.bsize < NEARLY_FULL_MB * 2 ** 20;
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

  /** Usage is reported for the first path's disk. All are checked for low space. */
  constructor(private readonly paths: string[]) {}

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
    const disks = await Promise.all(this.paths.map((path) => statfs(path).catch(() => undefined)));
    const fullPath = this.paths.find((_, index) => isNearlyFull(disks[index]));
    this.fullDisks = fullPath
      ? [`The disk of ${fullPath} has less than ${NEARLY_FULL_MB} MB free. Make room on it.`]
      : [];

    const [disk] = disks;
    if (disk) this.diskUsedGb = Math.round(((disk.blocks - disk.bfree) * disk.bsize * 10) / 2 ** 30) / 10;
  }
}
