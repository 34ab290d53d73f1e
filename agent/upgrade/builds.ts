import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as z from 'zod';
import { readRecordOrSetAside } from '../../platform/damaged-records.js';
import { writeRecord } from '../../platform/files.js';
import { sha256 } from '../../platform/hash.js';

/** The path of the running bundle. */
export const OWN_FILE = fileURLToPath(import.meta.url);

/** Keep this compatible: the launcher is never upgraded, and reads what every later agent writes. */
const State = z.looseObject({
  /** The installed file's hash and mtime. When it changes, earlier upgrades are dropped. */
  install: z.string().default(''),
  /** Null is the installed file. */
  current: z.string().nullable().default(null),
  trial: z.object({ build: z.string(), upgradeId: z.string() }).nullable().default(null),
  failed: z.object({ upgradeId: z.string(), why: z.string() }).nullable().default(null),
});
type State = z.infer<typeof State>;

export function buildOf(content: Buffer): string {
  return sha256(content);
}

export function ownBuild(): string {
  return buildOf(readFileSync(OWN_FILE));
}

/** The agent builds that upgrades downloaded. They are in the data folder, as root owns the installed one. */
export class Builds {
  private readonly folder: string;

  constructor(dataFolder: string) {
    this.folder = join(dataFolder, 'builds');
  }

  get state(): State {
    return readRecordOrSetAside(join(this.folder, 'state.json'), State) ?? State.parse({});
  }

  change(changes: Partial<State>): void {
    writeRecord(join(this.folder, 'state.json'), { ...this.state, ...changes });
  }

  fileOf(build: string): string {
    return join(this.folder, `${build}.mjs`);
  }

  /** Whether its file is there, and unchanged. */
  has(build: string): boolean {
    return existsSync(this.fileOf(build)) && buildOf(readFileSync(this.fileOf(build))) === build;
  }

  removeAllBut(build: string | null): void {
    for (const name of readdirSync(this.folder))
      if (name.endsWith('.mjs') && name !== `${build}.mjs`) rmSync(join(this.folder, name));
  }
}
