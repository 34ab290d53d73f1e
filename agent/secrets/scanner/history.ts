import { spawnSync } from 'node:child_process';
import { decodeText } from '../../../platform/files.js';

const MAX_TEXT_BYTES = 10_000_000;
const BATCH_BYTES = 30_000_000;

export const COMMIT_MESSAGE = '(the commit message)';

/** A file or a message that a commit adds. `earlier` has the parents' objects at that path. */
export interface Addition {
  commit: string;
  path: string;
  object: string;
  earlier: string[];
  renamedFrom?: string | undefined;
}

/** Reads a repository's objects, many at a time. It blocks, as the scanner's process has nothing else to do. */
export class History {
  constructor(private readonly directory: string) {}

  /** Oldest first. A push sends every commit, so a secret counts even if a later one takes it out. */
  additions(commit: string, excludedCommits: string[]): Addition[] {
    const range = [commit, ...excludedCommits.map((name) => `^${name}`)];
    const commits = this.git(['rev-list', '--reverse', '--ignore-missing', '--stdin'], range).toString();
    const ids = commits.split('\n').filter(Boolean);
    const format = ['-r', '-z', '-c', '--raw', '--root', '--no-abbrev', '--find-renames'];
    return [
      ...parseRaw(this.git(['diff-tree', '--stdin', ...format], ids).toString()),
      ...ids.map((id) => ({ commit: id, path: COMMIT_MESSAGE, object: id, earlier: [] })),
    ];
  }

  /** Yields each object's text in order: empty if it is missing, null if it is binary or too large. */
  *texts(names: string[]): Generator<string | null> {
    const lines = this.git(['cat-file', '--batch-check=%(objectname) %(objectsize)'], names)
      .toString()
      .split('\n');
    const objects = lines.slice(0, names.length).map((line) => {
      const [, id, size] = /^(\w+) (\d+)$/.exec(line) ?? [];
      return { id, size: Number(size ?? 0) };
    });

    for (const batch of inBatches(objects)) {
      const wanted = batch.flatMap(({ id, size }) => (id && size <= MAX_TEXT_BYTES ? id : []));
      const bytes = this.git(['cat-file', '--batch='], wanted);
      let offset = 0;
      for (const { id, size } of batch) {
        if (!id || size > MAX_TEXT_BYTES) yield id ? null : '';
        else {
          // Each object has a newline before and after it.
          yield textUnlessBinary(bytes.subarray(offset + 1, offset + 1 + size));
          offset += size + 2;
        }
      }
    }
  }

  private git(args: string[], lines: string[]): Buffer {
    const { status, stdout, stderr, error } = spawnSync('git', ['--no-replace-objects', ...args], {
      cwd: this.directory,
      input: lines.map((line) => `${line}\n`).join(''),
      maxBuffer: Infinity,
    });
    if (status !== 0) throw error ?? new Error(`git ${args[0]}: ${stderr.toString()}`);
    return stdout;
  }
}

function* inBatches<Item extends { size: number }>(items: Item[]): Generator<Item[]> {
  let batch: Item[] = [];
  let bytes = 0;
  for (const item of items) {
    batch.push(item);
    bytes += item.size;
    if (bytes < BATCH_BYTES) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  yield batch;
}

/** As for git, a NUL near the start means binary. It is looked for after decoding, since UTF-16 is full of zero bytes. */
function textUnlessBinary(bytes: Buffer): string | null {
  const text = decodeText(bytes);
  return text.slice(0, 8000).includes('\0') ? null : text;
}

/** After each commit's id come `:MODES OBJECTS STATUS` and a path, with a colon for each parent. */
function parseRaw(listing: string): Addition[] {
  const additions: Addition[] = [];
  const fields = listing.split('\0').values();
  let commit = '';
  for (const field of fields) {
    const parents = /^:*/.exec(field)?.[0].length ?? 0;
    if (parents === 0) {
      commit = field;
      continue;
    }
    const words = field.slice(parents).split(' ');
    const renamedFrom = parents === 1 && /^[RC]/.test(words.at(-1) ?? '') ? fields.next().value : undefined;
    const path = fields.next().value ?? '';
    const isFile = words[parents]?.startsWith('100');
    if (isFile)
      additions.push({
        commit,
        path,
        object: words.at(-2) ?? '',
        earlier: words.slice(parents + 1, -2),
        renamedFrom,
      });
  }
  return additions;
}
