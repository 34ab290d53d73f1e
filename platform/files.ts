import { createHash, randomBytes } from 'node:crypto';
import {
  accessSync,
  constants,
  createReadStream,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { delimiter, dirname, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import type { z } from 'zod';
import { codeOf, HalError } from '../protocol/errors.js';
import { attempt } from './attempt.js';

/** Decodes text as editors save it: UTF-8, unless a byte order mark says UTF-16. This is WHATWG's "decode". */
export function decodeText(bytes: Buffer): string {
  return legacyHookDecode(bytes);
}

export function readTextIfPresent(path: string): string | undefined {
  try {
    return decodeText(readFileSync(path));
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** Replaces a file atomically, so that a crash leaves either the old content or the new. Private by default. */
export function writeAtomically(path: string, content: string | Buffer, mode: number = 0o600): void {
  const tempFile = `${path}.${randomBytes(4).toString('hex')}.draft`;
  mkdirSync(dirname(path), { recursive: true, mode: mode & 0o044 ? 0o777 : 0o700 });
  try {
    writeFileSync(tempFile, content, { mode, flush: true });
    renameSync(tempFile, path);
  } finally {
    rmSync(tempFile, { force: true });
  }
}

/** A timestamped path for the backup copy of a file that Hal replaces. */
export function backupPathOf(file: string): string {
  return `${file}.${new Date().toISOString().replace(/\D/g, '')}.bak`;
}

export function writeRecord(path: string, record: unknown): void {
  writeAtomically(path, JSON.stringify(record));
}

export function readRecord<Value>(path: string, schema: z.ZodType<Value>): Value | undefined {
  const text = readTextIfPresent(path);
  if (text === undefined) return undefined;
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    throw new HalError('record_damaged', `${path} is damaged.`);
  }
}

export async function sha256OfFile(path: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(path), hash);
  return hash.digest('hex');
}

/** `mode` is one of `constants.R_OK`, `W_OK` and `X_OK`. */
export function canAccess(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

export function isFile(path: string): boolean {
  return attempt(() => statSync(path).isFile()) ?? false;
}

export function isExecutable(path: string): boolean {
  return canAccess(path, constants.X_OK) && isFile(path);
}

export function findOnPath(program: string, searchPath: string = process.env.PATH ?? ''): string | undefined {
  const folders = searchPath.split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(folder, program)).find(isExecutable);
}
