// Gives a copy of a checkout the ignored files of the original, such as its installed packages.
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { cp, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import { timeoutSignal } from '../../../platform/awake-clock.js';
import { HalError } from '../../../protocol/errors.js';
import { splitNul, statOf } from '../git/index.js';

const MAX_TOTAL_BYTES = 2 * 1024 ** 3;
/** For the whole copy, and well below the activity's timeout. */
const TIME_LIMIT_MS = 5 * 60_000;

async function bytesIn(folder: string, cancelSignal: AbortSignal): Promise<number> {
  const { stdout } = await execa('du', ['-sk', folder], { reject: false, cancelSignal });
  return 1024 * (Number.parseInt(stdout, 10) || 0);
}

/** A virtualenv holds absolute paths. Unless they are rewritten, tests would import the original's code. */
async function relocateVirtualenv(folder: string, source: string, directory: string): Promise<void> {
  const names = [
    '-name',
    '*.pth',
    '-o',
    '-name',
    '__editable__*.py',
    '-o',
    '-name',
    '*.egg-link',
    '-o',
    '-path',
    join(folder, 'bin/*'),
  ];
  const { stdout } = await execa('find', [
    folder,
    '-maxdepth',
    '4',
    '-type',
    'f',
    '-size',
    '-1000k',
    '(',
    ...names,
    ')',
    '-print0',
  ]);
  for (const file of splitNul(stdout)) {
    const bytes = await readFile(file);
    if (bytes.includes(source) && !bytes.includes(0))
      await writeFile(
        file,
        bytes.toString().replaceAll(source, () => directory),
      );
  }
}

/** Entries past the size limit are symlinked if `mayShare`, and otherwise this throws. */
export async function copyIgnored(
  entries: string[],
  { source, directory, mayShare }: { source: string; directory: string; mayShare: boolean },
): Promise<void> {
  const cancelSignal = timeoutSignal(TIME_LIMIT_MS);
  let remainingBytes = MAX_TOTAL_BYTES;

  for (const entry of entries.filter((one) => basename(one) !== '__pycache__')) {
    const path = entry.replace(/\/$/, '');
    const [from, to] = [join(source, path), join(directory, path)];
    if (statOf(to)) continue;
    mkdirSync(dirname(to), { recursive: true });

    const size = path === entry ? (statOf(from)?.size ?? 0) : await bytesIn(from, cancelSignal);
    if (size > remainingBytes) {
      if (!mayShare) throw new HalError('too_large', 'its ignored files are over 2 GB');
      symlinkSync(from, to);
      continue;
    }
    remainingBytes -= size;
    // A socket or an unreadable file is skipped. For a folder of packages, `cp` is several times faster than Node's.
    if (path === entry)
      await cp(from, to, { preserveTimestamps: true, verbatimSymlinks: true }).catch(() => {});
    else await execa('cp', ['-RPp', from, to], { reject: false, cancelSignal });
    if (cancelSignal.aborted) throw new HalError('too_large', 'its ignored files take too long to copy');
    if (existsSync(join(to, 'pyvenv.cfg'))) await relocateVirtualenv(to, source, directory);
  }
}
