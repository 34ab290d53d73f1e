import { readdirSync } from 'node:fs';
import { machine } from 'node:os';
import { delimiter, join } from 'node:path';
import { attempt } from '../../../platform/attempt.js';
import { isExecutable } from '../../../platform/files.js';
import { type Finding, finding } from '../finding.js';
import { suggestLibrary } from '../installs/suggestions.js';
import type { Prober } from './prober.js';

const SYSTEM_PREFIXES = ['/usr/local', '/usr', '/opt/homebrew'];
const SEARCH_PATHS = ['LD_LIBRARY_PATH', 'LIBRARY_PATH', 'DYLD_LIBRARY_PATH'];

function isFileOf(library: string, file: string): boolean {
  return (
    file.startsWith(`lib${library}.`) && /^(so(\.\d+)*|a|(\d+\.)*dylib)$/.test(file.slice(library.length + 4))
  );
}

async function inLinkerCache(library: string, prober: Prober): Promise<string | undefined> {
  const ldconfig = prober.find('ldconfig') ?? ['/sbin/ldconfig'].find(isExecutable);
  const listing = ldconfig === undefined ? '' : (await prober.run(ldconfig, ['-p'])).output;
  const entries = [...listing.matchAll(/^\s+(\S+) .* => (.+)$/gm)];
  return entries.find(([, file = '']) => isFileOf(library, file))?.[2];
}

function inFolders(library: string, ownFolders: string[], env: NodeJS.ProcessEnv): string | undefined {
  const prefixes = [...ownFolders, ...(env.CONDA_PREFIX ? [env.CONDA_PREFIX] : []), ...SYSTEM_PREFIXES];
  const folders = [
    ...ownFolders,
    ...SEARCH_PATHS.flatMap((name) => env[name]?.split(delimiter).filter(Boolean) ?? []),
    ...prefixes.flatMap((prefix) =>
      ['lib', 'lib64', `lib/${machine()}-linux-gnu`].map((lib) => join(prefix, lib)),
    ),
  ];
  for (const folder of folders) {
    const file = attempt(() => readdirSync(folder))?.find((name) => isFileOf(library, name));
    if (file) return join(folder, file);
  }
  return undefined;
}

/** No one probe is enough: faiss has no .pc file, and Debian's is a static archive that ldconfig does not list. */
export async function checkNativeLib(name: string, ownFolders: string[], prober: Prober): Promise<Finding> {
  const subject = { category: 'native_lib', name, expected: 'installed' };
  const library = name.replace(/^lib/, '');
  const found =
    (await prober.outputOf('pkg-config', ['--modversion', name])) ??
    (await inLinkerCache(library, prober)) ??
    inFolders(library, ownFolders, prober.env);

  if (found !== undefined) return finding(subject, 'pass', found.trim());
  return finding(subject, 'fail', 'not found', {
    missing: { package: name, suggestion: suggestLibrary(library, prober) },
  });
}
