import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { writeFiles } from '../../../test/support/manifests.js';
import { RECORDED, standIn } from '../../../test/support/recorded-tools.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { checkNativeLib } from './native-libs.js';
import { Prober } from './prober.js';

const newFolder = scratchFolders();

async function find(
  name: string,
  { programs = {}, env = {}, ownFolders = [] }: { programs?: object; env?: object; ownFolders?: string[] },
) {
  const PATH = writeFiles(newFolder(), { ldconfig: RECORDED.ldconfig, ...programs }, 0o755);
  const { check } = await checkNativeLib(name, ownFolders, new Prober({ PATH, ...env }, PATH));
  return [check.status, check.actual];
}

test.each([
  ['LD_LIBRARY_PATH', 'libfaiss.so.1.7'],
  ['LIBRARY_PATH', 'libfaiss.a'],
  ['CONDA_PREFIX', 'lib/libfaiss.so'],
  ['DYLD_LIBRARY_PATH', 'libfaiss.1.dylib'],
])('%s leads to %s', async (variable, file) => {
  const folder = writeFiles(newFolder(), { [file]: '' });
  expect(await find('faiss', { env: { [variable]: folder } })).toEqual(['pass', join(folder, file)]);
});

test.each([
  ['pkg-config', standIn('--modversion faiss', '1.7.3'), '1.7.3'],
  [
    'ldconfig',
    standIn('-p', '1 libs found\n\tlibfaiss.so (libc6,x86-64) => /x/libfaiss.so'),
    '/x/libfaiss.so',
  ],
])('%s can know it', async (program, script, actual) => {
  expect(await find('faiss', { programs: { [program]: script } })).toEqual(['pass', actual]);
});

test('a file with a similar name is not the library', async () => {
  const folder = writeFiles(newFolder(), { 'libmadeup_avx2.so': '', 'libmadeup.txt': '' });
  expect(await find('madeup', { ownFolders: [folder] })).toEqual(['fail', 'not found']);
});
