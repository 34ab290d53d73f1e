// Writes docs/reference/, schemas/ and the chats' exports from protocol/. With --check it writes nothing, and exits 1 if a file is stale.

import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { importBundled } from './bundled.mjs';

const args = process.argv.slice(2);
if (args.some((argument) => argument !== '--check')) {
  console.error('Usage: node scripts/reference.mjs [--check]');
  process.exit(2);
}

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const { generatedFiles } = await importBundled({ reference: 'scripts/reference/files.ts' });

for (const [path, content] of Object.entries(generatedFiles())) {
  if (!args.includes('--check')) {
    writeFileSync(path, content);
  } else if (!existsSync(path) || readFileSync(path, 'utf8') !== content) {
    console.error(`${path} does not match protocol/. Run \`npm run reference\`, and commit the result.`);
    process.exitCode = 1;
  }
}
