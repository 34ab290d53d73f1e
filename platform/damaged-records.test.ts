import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import * as z from 'zod';
import { silentLog } from '../test/support/failures.js';
import { scratchFolders } from '../test/support/scratch.js';
import { readRecordWithSpare, reportSetAside, writeRecordWithSpare } from './damaged-records.js';
import { readRecord } from './files.js';

const newFolder = scratchFolders();

test('a folder in the place of a record is set aside and reported, and the spare takes over', () => {
  const file = join(newFolder(), 'record.json');
  const kept: string[] = [];
  reportSetAside(silentLog, (keptAs) => kept.push(keptAs));
  writeRecordWithSpare(file, 7);
  rmSync(file);
  mkdirSync(file);

  expect([readRecordWithSpare(file, z.number()), readRecord(file, z.number())]).toEqual([7, 7]);
  expect(kept).toEqual([`${file}.damaged`]);
});
