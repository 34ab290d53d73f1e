// Runs one seed of test/chaos/ against the programs in dist/.

import { importBundled } from './bundled.mjs';

await importBundled({ chaos: 'test/chaos/main.ts' });
