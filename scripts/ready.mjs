// Brings a checkout to where its programs can run: installs if the lock file changed, then builds.
// It runs before anything is installed, so it uses only Node's own modules.

import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';

function modifiedAt(path) {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

function run(command, ...args) {
  const { status } = spawnSync(command, args, { stdio: ['ignore', 'inherit', 'inherit'] });
  if (status !== 0) process.exit(status ?? 1);
}

if (modifiedAt('node_modules/.package-lock.json') < modifiedAt('package-lock.json')) {
  console.log('Installing dependencies. Where SQLite has to be compiled, this takes a few minutes.');
  // `npm ci` builds too, through the `prepare` script.
  run('npm', 'ci', '--include=dev');
} else {
  run(process.execPath, 'scripts/build.mjs');
}
