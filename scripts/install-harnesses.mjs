// Installs opencode 2 and the Claude ACP adapter for `npm run test:harnesses`. They take a gigabyte, which no user needs.

import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const folder = fileURLToPath(new URL('../test/harnesses/programs', import.meta.url));
const npm = (args, stdio) => spawnSync('npm', [...args, '--prefix', folder], { cwd: folder, stdio }).status;

if (npm(['ls'], 'ignore') !== 0)
  process.exitCode =
    npm(['install', '--no-package-lock', '--no-audit', '--no-fund', '--loglevel=error'], 'inherit') ?? 1;
