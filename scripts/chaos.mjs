// Bundles test/chaos/ and runs one seed against the programs in dist/.

import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

await build({
  absWorkingDir: fileURLToPath(new URL('..', import.meta.url)),
  entryPoints: { chaos: 'test/chaos/main.ts' },
  // One folder below the root, where `packageFile` expects a bundle to be.
  outdir: '.scratch',
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  target: 'node20',
});
await import('../.scratch/chaos.js');
