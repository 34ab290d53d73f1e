import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../platform/attempt.js';
import { setAside } from '../../platform/damaged-records.js';
import { writeAtomically } from '../../platform/files.js';
import { WireEvent } from '../../protocol/wire.js';

export interface SpooledEvent {
  stream: string;
  seq: number;
  /** The event as it goes on the wire. */
  json: string;
}

/** The spool on disk: a file of JSON lines for each stream, named so that older streams sort first. */
export class SpoolFiles {
  private readonly fileOf = new Map<string, string>();
  private newestOrder = 0;

  constructor(private readonly folder: string) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  /** Reads the events that earlier agent processes left unacknowledged. */
  recover(): SpooledEvent[] {
    return readdirSync(this.folder)
      .toSorted()
      .flatMap((name) => {
        const [, order, stream] = /^(\d+)-(.+)\.jsonl$/.exec(name) ?? [];
        if (!order || !stream) return [];

        const file = join(this.folder, name);
        this.fileOf.set(stream, file);
        this.newestOrder = Number(order);
        const events = readFileSync(file, 'utf8')
          .split('\n')
          .flatMap((json) => readLine(stream, json));
        // No acknowledgement would ever remove a file with no events.
        if (statSync(file).size === 0) rmSync(file);
        else if (events.length === 0) setAside(file);
        return events;
      });
  }

  append({ stream, json }: SpooledEvent, { flush }: { flush: boolean }): void {
    const file = this.fileOf.get(stream) ?? this.addFile(stream);
    // The newline comes first, so that a line which a full disk cut short cannot corrupt the next.
    appendFileSync(file, `\n${json}`, { mode: 0o600, flush });
  }

  /** Leaves only these events in a stream's file. */
  keepOnly(stream: string, events: SpooledEvent[]): void {
    const file = this.fileOf.get(stream);
    if (!file) return;
    if (events.length === 0) rmSync(file, { force: true });
    else writeAtomically(file, events.map(({ json }) => json).join('\n'));
  }

  private addFile(stream: string): string {
    const file = join(this.folder, `${String(++this.newestOrder).padStart(10, '0')}-${stream}.jsonl`);
    this.fileOf.set(stream, file);
    return file;
  }
}

/** A crash can leave half a line. It was never sent, so it is skipped. */
function readLine(stream: string, json: string): SpooledEvent[] {
  const event = attempt(() => WireEvent.parse(JSON.parse(json)));
  return event ? [{ stream, seq: event.seq, json }] : [];
}
