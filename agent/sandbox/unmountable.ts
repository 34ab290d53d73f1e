// A mount can guard neither a path that does not exist nor a symbolic link. These are watched, and put back as they were.
import { lstatSync, mkdirSync, readlinkSync, renameSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as z from 'zod';
import { attempt } from '../../platform/attempt.js';
import type { SandboxRefusal } from '../../protocol/sandbox.js';

/** By path, the link's target, or null if nothing is to be there. */
export const Unmountable = z.record(z.string(), z.string().nullable());
export type Unmountable = z.infer<typeof Unmountable>;

/** Undefined for a file or a folder. */
function stateOf(path: string): string | null | undefined {
  const stats = attempt(() => lstatSync(path));
  return stats ? attempt(() => readlinkSync(path)) : null;
}

/** Of `parents`, only the links count. */
export function findUnmountable(paths: string[], parents: string[]): Unmountable {
  const links = parents.filter((path) => typeof stateOf(path) === 'string');
  return Object.fromEntries(
    [...paths, ...links].flatMap((path) => {
      const state = stateOf(path);
      return state === undefined ? [] : [[path, state]];
    }),
  );
}

/** What has taken such a place is moved to `keepFolder`, as it may be a person's. */
export function putBack(unmountable: Unmountable, keepFolder: string): SandboxRefusal[] {
  return Object.entries(unmountable)
    .filter(([path, target]) => stateOf(path) !== target)
    .flatMap(([path, target]) => {
      const kept = join(keepFolder, `${Date.now()}-${basename(path)}`);
      const wasMoved = attempt(() => {
        mkdirSync(keepFolder, { recursive: true });
        renameSync(path, kept);
        return true;
      });
      if (target !== null) attempt(() => symlinkSync(target, path));
      return wasMoved
        ? { subject: `write ${path}, which Hal has moved to ${keepFolder}`, setting: 'sandbox.write' }
        : [];
    });
}
