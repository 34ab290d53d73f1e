import { mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { z } from 'zod';
import { readRecord, writeRecord } from '../../platform/files.js';
import { sha256 } from '../../platform/hash.js';
import { DAY_MS } from '../../protocol/durations.js';

const KEEP_MS = 30 * DAY_MS;

function isExpired(file: string): boolean {
  return Date.now() - statSync(file).mtimeMs > KEEP_MS;
}

/** A key-value store with one JSON file for each record, so that the agent needs no native module. */
export class RecordFolder<Value> {
  constructor(
    private readonly folder: string,
    private readonly schema: z.ZodType<Value>,
  ) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  get(key: string): Value | undefined {
    return readRecord(this.fileOf(key), this.schema);
  }

  put(key: string, value: Value): void {
    writeRecord(this.fileOf(key), value);
  }

  delete(key: string): void {
    rmSync(this.fileOf(key), { force: true });
  }

  /** Returns the open records, and deletes closed ones that have expired. */
  load(isOpen: (value: Value) => boolean, onDelete?: (value: Value) => void): Value[] {
    const open: Value[] = [];
    for (const file of this.files()) {
      const value = readRecord(file, this.schema);
      if (value === undefined) continue;

      if (isOpen(value)) {
        open.push(value);
      } else if (isExpired(file)) {
        onDelete?.(value);
        rmSync(file);
      }
    }
    return open;
  }

  /** Deletes by age alone. It reads no record, so a damaged one does no harm. */
  deleteExpired(): void {
    for (const file of this.files()) if (isExpired(file)) rmSync(file);
  }

  /** Includes closed records. */
  changedSince(time: number): Value[] {
    return this.files()
      .filter((file) => statSync(file).mtimeMs >= time)
      .flatMap((file) => readRecord(file, this.schema) ?? []);
  }

  private files(): string[] {
    return readdirSync(this.folder)
      .filter((name) => name.endsWith('.json'))
      .map((name) => join(this.folder, name));
  }

  private fileOf(key: string): string {
    return join(this.folder, `${sha256(key, 32)}.json`);
  }
}
