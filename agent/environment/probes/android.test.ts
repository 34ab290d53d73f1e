import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { writeFiles } from '../../../test/support/manifests.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { checkAndroidSdk, checkNdk } from './android.js';
import { Prober } from './prober.js';

const sdk = writeFiles(scratchFolders()(), {
  'platforms/android-33/package.xml': '',
  'platforms/android-34-ext8/android.jar': '',
  'platforms/android-36.1/android.jar': '',
  'platforms/android-36.1/source.properties': 'AndroidVersion.ApiLevel=36.1\n',
  'build-tools/34.0.0/aapt': '',
  'build-tools/35.0.0-rc1/aapt': '',
  'ndk/27.2.12479018/source.properties': 'Pkg.Desc = Android NDK\r\nPkg.Revision = 27.2.12479018\r\n',
  'ndk/30.0.16138531/source.properties': 'Pkg.Revision = 30.0.16138531-beta3\n',
});
const proberWith = (env: NodeJS.ProcessEnv) => new Prober(env, sdk);
const installOf = (name: string) => `yes | sdkmanager --install '--sdk_root=${sdk}' '${name}'`;

test.each([
  ['34', '34.0.0', undefined],
  ['36.1', '35.0.0-rc1', undefined],
  ['33', '34.0.0', 'platforms;android-33'],
  ['36', null, 'platforms;android-36'],
  ['34', '35.0.0', 'build-tools;35.0.0'],
])('for SDK %s with build tools %s, what is lacking is %s', (compileSdk, buildTools, lacking) => {
  const { check, missing } = checkAndroidSdk(
    { compileSdk, buildTools },
    proberWith({ ANDROID_SDK_ROOT: sdk }),
  );
  expect([check.status, missing?.suggestion]).toEqual(
    lacking ? ['fail', installOf(lacking)] : ['pass', undefined],
  );
});

test('with no root, the SDK has no command to suggest', () => {
  expect(checkAndroidSdk({ compileSdk: '34', buildTools: null }, proberWith({}))).toMatchObject({
    check: { status: 'fail', actual: 'neither ANDROID_HOME nor ANDROID_SDK_ROOT is set' },
    missing: { suggestion: null },
  });
});

test.each([
  ['^27', '27.2.12479018', { ANDROID_HOME: sdk }, undefined],
  ['>=30', '30.0.16138531-beta3', { ANDROID_HOME: sdk }, undefined],
  ['>=26.1', '27.2.12479018', { ANDROID_NDK_HOME: join(sdk, 'ndk/27.2.12479018') }, undefined],
  ['~26.1', '30.0.16138531-beta3, 27.2.12479018', { ANDROID_HOME: sdk }, installOf('ndk;26.1.10909125')],
  ['>=26.1', 'not found, and neither ANDROID_HOME nor ANDROID_SDK_ROOT is set', {}, null],
])('for NDK %s, it finds %s', (range, actual, env, suggestion) => {
  const { check, missing } = checkNdk(range, proberWith(env));
  expect(check).toMatchObject({ actual, status: suggestion === undefined ? 'pass' : 'fail' });
  expect(missing?.suggestion).toBe(suggestion);
});
