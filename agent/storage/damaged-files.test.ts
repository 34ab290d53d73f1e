import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import * as z from 'zod';
import { silentLog } from '../../test/support/failures.js';
import { scratchFolders } from '../../test/support/scratch.js';
import { DamagedFiles } from './damaged-files.js';
import { RecordFolder } from './record-folder.js';

const newFolder = scratchFolders();

test.each(['', '\0\0\0', '{"id":', '{"id":7}'])(
  'a record of %j is kept aside, and is an alert across restarts until it is deleted',
  (content) => {
    const data = newFolder();
    const folder = join(data, 'runs');
    const records = new RecordFolder(folder, z.object({ id: z.string() }));
    records.put('a', { id: 'a' });
    writeFileSync(join(folder, 'b.json'), content);
    new DamagedFiles(data).listen(silentLog);

    expect(records.all()).toEqual([{ id: 'a' }]);
    const keptAs = join(folder, 'b.json.damaged');
    expect(readFileSync(keptAs, 'utf8')).toBe(content);
    const restarted = new DamagedFiles(data);
    expect(restarted.alerts).toMatchObject([{ message: expect.stringContaining(keptAs) }]);

    rmSync(keptAs);
    expect(restarted.alerts).toEqual([]);
  },
);
