import { join } from 'node:path';
import * as z from 'zod';
import { readRecordWithSpare, writeRecordWithSpare } from '../../../platform/damaged-records.js';
import { isDirectory } from '../../../platform/repository.js';

/** A clone's record of the repository that it was made from. */
const CloneSource = z.object({
  source: z.string(),
  branch: z.string().nullable(),
  /** The commit that Hal last exported to the branch in the source. */
  exported: z.string(),
});
export type CloneSource = z.infer<typeof CloneSource>;

function fileOf(directory: string): string {
  return join(directory, '.git', 'hal-source.json');
}

/** Undefined for a directory that is no finished clone of Hal's. */
export function readCloneSource(directory: string): CloneSource | undefined {
  return isDirectory(join(directory, '.git'))
    ? readRecordWithSpare(fileOf(directory), CloneSource)
    : undefined;
}

export function writeCloneSource(directory: string, link: CloneSource): void {
  writeRecordWithSpare(fileOf(directory), link);
}
