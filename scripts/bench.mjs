// Runs bench/ against the programs in dist/. `node scripts/bench.mjs hub` runs one benchmark.

import { importBundled } from './bundled.mjs';

await importBundled({ bench: 'bench/main.ts', 'bench-relay': 'bench/hub/relay.ts' });
