import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { attempt } from '../../platform/attempt.js';
import { reportSetAside } from '../../platform/damaged-records.js';
import type { Logger } from '../../platform/log.js';
import { listTruncated } from '../../protocol/text.js';
import type { NodeAlert } from '../../protocol/wire.js';
import { RecordFolder } from './record-folder.js';

const DamagedFile = z.object({ keptAs: z.string(), day: z.string() });
type DamagedFile = z.infer<typeof DamagedFile>;

/** The files that were set aside. They are an alert until a person deletes them, or they expire. */
export class DamagedFiles {
  private readonly records: RecordFolder<DamagedFile>;
  private readonly files: Map<string, DamagedFile>;

  constructor(dataFolder: string) {
    this.records = new RecordFolder(join(dataFolder, 'damaged'), DamagedFile);
    this.files = new Map(this.records.all().map((file) => [file.keptAs, file]));
  }

  /** Records each file that this process sets aside. */
  listen(log: Logger): void {
    reportSetAside(log, (keptAs) => {
      const file = { keptAs, day: new Date().toISOString().slice(0, 10) };
      this.files.set(keptAs, file);
      // On a full disk the alert lasts until the agent ends.
      attempt(() => this.records.put(keptAs, file));
    });
  }

  get alerts(): NodeAlert[] {
    const kept = [...this.files.values()].filter(({ keptAs }) => existsSync(keptAs));
    const lastDay = kept
      .map(({ day }) => day)
      .toSorted()
      .at(-1);
    if (lastDay === undefined) return [];
    return [
      {
        // Damage on a later day is a new alert, of which the channels are told.
        key: `damaged/${lastDay}`,
        message: `It has set aside damaged records: ${listTruncated(
          kept.map(({ keptAs }) => keptAs),
          3,
        )}.`,
        hint: 'It works on without them. Check its disk, then delete them to clear this alert.',
      },
    ];
  }

  prune(): void {
    this.records.prune(
      () => true,
      ({ keptAs }) => {
        rmSync(keptAs, { recursive: true, force: true });
        this.files.delete(keptAs);
      },
    );
  }
}
