import { statfs } from 'node:fs/promises';
import { cpus, freemem, totalmem } from 'node:os';
import type { Resources } from '../../protocol/records.js';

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

  constructor(private readonly diskPath: string) {}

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
    const disk = await statfs(this.diskPath).catch(() => undefined);
    if (disk) this.diskUsedGb = Math.round(((disk.blocks - disk.bfree) * disk.bsize * 10) / 2 ** 30) / 10;
  }
}
