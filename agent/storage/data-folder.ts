import { randomUUID } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { readRecord, readTextIfPresent, writeRecord } from '../../platform/files.js';
import { sha256 } from '../../platform/hash.js';
import { lockDataFolder } from '../../platform/lock.js';
import { HalError } from '../../protocol/errors.js';

const FORMAT = 1;

const Identity = z.object({ format: z.number(), nodeId: z.string(), machine: z.string().optional() });

/** Locks the agent's data folder. Returns its real path and the node's permanent id. */
export function openDataFolder(
  folder: string,
  machine: string | undefined = machineId(),
): { path: string; nodeId: string } {
  lockDataFolder(folder, 'hal-agent');

  const file = join(folder, 'node.json');
  if ((readRecord(file, Identity.pick({ format: true }))?.format ?? FORMAT) > FORMAT) {
    throw new HalError('data_folder_newer', `${folder} was written by a newer version of hal-agent.`);
  }
  const stored = readRecord(file, Identity);
  if (machine !== undefined && (stored?.machine ?? machine) !== machine)
    throw new HalError(
      'node_conflict',
      `${file} holds the id of a node on another machine.`,
      `If this machine is a copy of that one, delete the folder ${folder}. If the node has moved here, delete "machine" from that file.`,
    );

  const identity = stored ?? { format: FORMAT, nodeId: randomUUID() };
  if (!stored || (machine !== undefined && stored.machine === undefined))
    writeRecord(file, { ...identity, machine });
  return { path: realpathSync(folder), nodeId: identity.nodeId };
}

/** Detects a cloned machine, which the hub can do only while the original is connected. */
function machineId(): string | undefined {
  const id = /^[\da-f]{32}$/m.exec(readTextIfPresent('/etc/machine-id') ?? '')?.[0];
  return id && sha256(`hal ${id}`, 32);
}
