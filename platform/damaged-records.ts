// Reads the records that a daemon keeps for itself, so that one damaged file does not stop it.
import { copyFileSync, existsSync, linkSync, renameSync } from 'node:fs';
import type { z } from 'zod';
import { codeOf, HalError } from '../protocol/errors.js';
import { attempt } from './attempt.js';
import { readRecord, writeRecord } from './files.js';
import type { Logger } from './log.js';

const DAMAGE = ['record_damaged', 'EISDIR', 'EIO'];

/** Some records are read before the daemon has a way to tell anybody. */
const unreported = new Set<string>();
let report = (keptAs: string): void => void unreported.add(keptAs);

/** Logs where each damaged file is kept, also those from before this call, and tells this process's one listener. */
export function reportSetAside(log: Logger, listener?: (keptAs: string) => void): void {
  report = (keptAs) => {
    log.warn(`A record was damaged. It is kept as ${keptAs}.`);
    listener?.(keptAs);
  };
  unreported.forEach((keptAs) => report(keptAs));
  unreported.clear();
}

export function wasSetAside(path: string): boolean {
  return existsSync(`${path}.damaged`);
}

/** Keeps a file or a folder under another name. That takes no space, so it works on a full disk. */
export function setAside(path: string, keep: (from: string, to: string) => void = renameSync): void {
  let keptAs = `${path}.damaged`;
  for (let number = 2; existsSync(keptAs); number++) keptAs = `${path}.${number}.damaged`;
  try {
    keep(path, keptAs);
  } catch (error) {
    // Another process has got there first.
    if (codeOf(error) === 'ENOENT') return;
    throw error;
  }
  report(keptAs);
}

function read<Value>(path: string, schema: z.ZodType<Value>): { value: Value | undefined } | 'damaged' {
  try {
    return { value: readRecord(path, schema) };
  } catch (error) {
    if (DAMAGE.includes(codeOf(error) ?? '')) return 'damaged';
    throw error;
  }
}

/** For a record that can be done without, or made again. A damaged one counts as missing. */
export function readRecordOrSetAside<Value>(path: string, schema: z.ZodType<Value>): Value | undefined {
  const found = read(path, schema);
  if (found !== 'damaged') return found.value;
  setAside(path);
  return undefined;
}

export function spareOf(path: string): string {
  return `${path}.spare`;
}

/** For a record that nothing could make again. The spare is written first, so it is never the older of the two. */
export function writeRecordWithSpare(path: string, record: unknown): void {
  writeRecord(spareOf(path), record);
  writeRecord(path, record);
}

/** Replaces a damaged record with its spare. If that is no good either it throws, as a guess could cost files. */
export function readRecordWithSpare<Value>(
  path: string,
  schema: z.ZodType<Value>,
  hint?: string,
): Value | undefined {
  const found = read(path, schema);
  if (found !== 'damaged') return found.value;

  const spare = read(spareOf(path), schema);
  if (spare === 'damaged' || spare.value === undefined)
    throw new HalError('record_damaged', `${path} is damaged, and has no usable spare copy.`, hint);
  try {
    // Linked and not moved, so that a crash here cannot leave the record missing.
    setAside(path, linkSync);
  } catch {
    // A folder cannot be linked, and some file systems have no links.
    setAside(path);
  }
  renameSync(spareOf(path), path);
  attempt(() => copyFileSync(path, spareOf(path)));
  return spare.value;
}
