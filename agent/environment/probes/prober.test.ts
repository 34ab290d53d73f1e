import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { identify } from '../../../platform/processes.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { Prober } from './prober.js';

const newFolder = scratchFolders();

test('a late probe is ended even if it shows no environment, as a shell on macOS', async () => {
  const folder = newFolder();
  const prober = new Prober({ PATH: process.env.PATH }, folder, 2000);
  const { outcome } = await prober.run('/bin/sh', ['-c', 'echo $$ > pid; exec env -i /bin/sleep 20']);
  const pid = Number(readFileSync(join(folder, 'pid'), 'utf8'));
  expect([outcome, identify(pid)]).toEqual(['late', undefined]);
});
