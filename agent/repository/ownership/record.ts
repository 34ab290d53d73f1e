// Records who made each uncommitted change in a checkout. It is stored in the git folder, and outlives runs.
import * as z from 'zod';
import { readRecordWithSpare, writeRecordWithSpare } from '../../../platform/damaged-records.js';
import { inGitFolder, type Workspace } from '../git/index.js';

const Version = z.string().nullable();

export const Author = z.enum(['run', 'setup', 'verify']);
export type Author = z.infer<typeof Author>;

/** A change that is not the run's. The run may have changed the file again since. */
const ForeignChange = z.object({
  owner: z.enum(['person', 'setup', 'verify']),
  before: Version,
  after: Version,
});
export type ForeignChange = z.infer<typeof ForeignChange>;

const Writer = z.object({
  author: Author,
  /** Whether the run has changed a file since it began. */
  hasWritten: z.boolean(),
  /** The boot of the machine under which it began, if its beginning was recorded. */
  bootId: z.string().optional(),
});

/** Stored as pairs, as a file may have any name, such as `__proto__`. */
function byPath<Value>(value: z.ZodType<Value>): z.ZodType<Map<string, Value>> {
  return z.array(z.tuple([z.string(), value])).transform((pairs) => new Map(pairs));
}

const OwnershipRecord = z.object({
  /** The run that holds the directory, or held it last. */
  holder: z.object({
    runId: z.string(),
    project: z.string(),
    branch: z.string().nullable(),
    /** True for the project's checkout, where a person may work at any time. */
    isPersons: z.boolean(),
  }),
  /** When `holder` began, and the ignored files and folders at that time. */
  beganAt: z.number(),
  ignored: z.array(z.string()),
  /** Path by git object id, for a person's small ignored files and earlier edits. Used to recognize copies. */
  originals: byPath(z.string()),
  /** A person's files that are in no snapshot, and of which Hal keeps no copy. */
  uncopied: z.array(z.string()),
  /** The files that `setup` made and git excludes, each with its size and mtime at the last scan. */
  setupFiles: byPath(z.string()),
  /** The stashes by commit, and whether each is a person's. */
  stashes: byPath(z.object({ subject: z.string(), isPersons: z.boolean() })),
  /** The turns and jobs that may be writing. */
  writers: byPath(Writer),
  /** HEAD at the last scan, and the files that differed from it. */
  head: z.string().nullable(),
  uncommitted: byPath(Version),
  lookedAt: z.number(),
  /** The uncommitted changes that are not the run's. */
  foreign: byPath(ForeignChange),
});
export type OwnershipRecord = z.infer<typeof OwnershipRecord>;

export function blankRecord(holder: OwnershipRecord['holder'], head: string | null): OwnershipRecord {
  return {
    holder,
    head,
    beganAt: 0,
    ignored: [],
    originals: new Map(),
    uncopied: [],
    setupFiles: new Map(),
    stashes: new Map(),
    lookedAt: 0,
    writers: new Map(),
    uncommitted: new Map(),
    foreign: new Map(),
  };
}

async function fileOf({ directory }: Workspace): Promise<string> {
  return inGitFolder(directory, 'hal-ownership.json');
}

export async function readOwnership(workspace: Workspace): Promise<OwnershipRecord | undefined> {
  return readRecordWithSpare(
    await fileOf(workspace),
    OwnershipRecord,
    'Commit your own changes and move the file away: all that has changed since a live run began then counts as its work.',
  );
}

export async function writeOwnership(workspace: Workspace, record: OwnershipRecord): Promise<void> {
  const fields = Object.entries(record).map(([name, value]) => [
    name,
    value instanceof Map ? [...value] : value,
  ]);
  writeRecordWithSpare(await fileOf(workspace), Object.fromEntries(fields));
}

export function changesOfPerson({ foreign }: OwnershipRecord): [string, ForeignChange][] {
  return [...foreign].filter(([, { owner }]) => owner === 'person');
}
