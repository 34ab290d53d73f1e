// Writes docs/reference.md from protocol/. With --check it writes nothing, and exits 1 if the file is stale.

import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const PAGE = 'docs/reference.md';

const args = process.argv.slice(2);
if (args.some((argument) => argument !== '--check')) {
  console.error('Usage: node scripts/reference.mjs [--check]');
  process.exit(2);
}

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
await build({
  entryPoints: { reference: 'scripts/reference/page.ts' },
  outdir: '.scratch',
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  target: 'node20',
});
const { referencePage } = await import('../.scratch/reference.js');

if (!args.includes('--check')) {
  writeFileSync(PAGE, referencePage());
} else if (!existsSync(PAGE) || readFileSync(PAGE, 'utf8') !== referencePage()) {
  console.error(`${PAGE} does not match protocol/. Run \`npm run reference\`, and commit the result.`);
  process.exitCode = 1;
}
