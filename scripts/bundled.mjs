import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

/** Bundles TypeScript entry points, given by name, and imports the first. */
export async function importBundled(entryPoints) {
  await build({
    absWorkingDir: fileURLToPath(new URL('..', import.meta.url)),
    entryPoints,
    // One folder below the root, where `packageFile` expects a bundle to be.
    outdir: '.scratch',
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    target: 'node20',
  });
  return import(`../.scratch/${Object.keys(entryPoints)[0]}.js`);
}
