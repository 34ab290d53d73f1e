// Bundles bench/ and runs it against the programs in dist/. `node scripts/bench.mjs hub` runs one benchmark.

import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

await build({
  absWorkingDir: fileURLToPath(new URL('..', import.meta.url)),
  entryPoints: { bench: 'bench/main.ts', 'bench-relay': 'bench/hub/relay.ts' },
  // One folder below the root, where `packageFile` expects a bundle to be.
  outdir: '.scratch',
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  target: 'node20',
});
await import('../.scratch/bench.js');
