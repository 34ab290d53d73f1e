import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readTextIfPresent } from '../../platform/files.js';
import { shellQuote } from '../../platform/shell.js';

/** Writes shell scripts that stand in for programs when `folder` is first on PATH. Each records how it was called. */
export function standIns(folder: string, scripts: Record<string, string>) {
  const log = join(folder, 'calls');
  mkdirSync(folder, { recursive: true });
  for (const [name, script] of Object.entries(scripts)) {
    const text = `#!/bin/sh\necho "${name} $*" >>${shellQuote(log)}\n${script}\n`;
    writeFileSync(join(folder, name), text, { mode: 0o755 });
  }
  return {
    PATH: `${folder}:${process.env.PATH}`,
    calls: (pattern = /./) => (readTextIfPresent(log) ?? '').split('\n').filter((call) => pattern.test(call)),
  };
}
