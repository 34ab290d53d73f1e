// Records what the programs in dist/ serve and store, for test/releases/ to hold later versions to.

import { importBundled } from './bundled.mjs';

await importBundled({ 'record-release': 'test/releases/record/main.ts' });
