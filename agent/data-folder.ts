import { randomUUID } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { readRecord, writeRecord } from '../platform/files.js';
import { lockDataFolder } from '../platform/lock.js';
import { HalError } from '../protocol/errors.js';

const FORMAT = 1;

const Identity = z.object({ format: z.number(), nodeId: z.string() });

/** Locks the agent's data folder, and gives its real path and the id that the node keeps for life. */
export function openDataFolder(folder: string): { path: string; nodeId: string } {
  lockDataFolder(folder, 'hal-agent');

  const file = join(folder, 'node.json');
  if ((readRecord(file, Identity.pick({ format: true }))?.format ?? FORMAT) > FORMAT) {
    throw new HalError('data_folder_newer', `${folder} was written by a newer version of hal-agent.`);
  }
  const stored = readRecord(file, Identity);
  const identity = stored ?? { format: FORMAT, nodeId: randomUUID() };
  if (!stored) writeRecord(file, identity);
  return { path: realpathSync(folder), nodeId: identity.nodeId };
}
