import { randomUUID } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { readRecordWithSpare, writeRecordWithSpare } from '../../platform/damaged-records.js';
import { readTextIfPresent } from '../../platform/files.js';
import { sha256 } from '../../platform/hash.js';
import { lockDataFolder } from '../../platform/lock.js';
import { HalError } from '../../protocol/errors.js';

const FORMAT = 1;

const Identity = z.object({ format: z.number(), nodeId: z.string(), machine: z.string().optional() });
const NewerFormat = z.object({ format: z.number().gt(FORMAT) });

/** The supervisor knows a node's runs by its id, so a new one is a person's choice. */
const LOST_IDENTITY_HINT = `To keep the node's runs, write {"format": ${FORMAT}, "nodeId": "ID"} in it, with the id from \`halctl nodes --json\`. To join as a new node, delete it.`;

/** Locks the agent's data folder. Returns its real path and the node's permanent id. */
export function openDataFolder(
  folder: string,
  machine: string | undefined = machineId(),
): { path: string; nodeId: string } {
  lockDataFolder(folder, 'hal-agent');

  const file = join(folder, 'node.json');
  const stored = readRecordWithSpare(file, z.union([NewerFormat, Identity]), LOST_IDENTITY_HINT);
  if (stored && !('nodeId' in stored))
    throw new HalError('data_folder_newer', `${folder} was written by a newer version of hal-agent.`);
  if (machine !== undefined && (stored?.machine ?? machine) !== machine)
    throw new HalError(
      'node_conflict',
      `${file} holds the id of a node on another machine.`,
      `If this machine is a copy of that one, delete the folder ${folder}. If the node has moved here, delete "machine" from that file.`,
    );

  const identity = stored ?? { format: FORMAT, nodeId: randomUUID() };
  // At each start, so that the spare follows what a person has edited.
  writeRecordWithSpare(file, { ...identity, machine: machine ?? stored?.machine });
  return { path: realpathSync(folder), nodeId: identity.nodeId };
}

/** Detects a cloned machine, which the hub can do only while the original is connected. */
function machineId(): string | undefined {
  const id = /^[\da-f]{32}$/m.exec(readTextIfPresent('/etc/machine-id') ?? '')?.[0];
  return id && sha256(`hal ${id}`, 32);
}
