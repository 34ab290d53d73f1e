import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isExecutable, readTextIfPresent } from '../../../platform/files.js';
import { isDirectory } from '../../../platform/repository.js';
import type { ProjectSpec } from '../../../protocol/environment/spec.js';
import { type Finding, finding } from '../finding.js';
import { ndkPackage, suggestSdkPackages } from '../installs/suggestions.js';
import type { Prober } from './prober.js';
import { satisfiesRange } from './versions.js';

export const NDK = 'ndk';

const NO_ROOT = 'neither ANDROID_HOME nor ANDROID_SDK_ROOT is set';

function sdkRoot(env: NodeJS.ProcessEnv): string | undefined {
  return env.ANDROID_HOME || env.ANDROID_SDK_ROOT || undefined;
}

/** The folders in one part of the SDK, newest first. */
function sdkFoldersIn(part: string, env: NodeJS.ProcessEnv): { name: string; path: string }[] {
  const root = sdkRoot(env);
  if (root === undefined || !isDirectory(join(root, part))) return [];
  return readdirSync(join(root, part))
    .toSorted((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .map((name) => ({ name, path: join(root, part, name) }))
    .filter(({ path }) => isDirectory(path));
}

function property(folder: string, name: string): string | undefined {
  const lines = (readTextIfPresent(join(folder, 'source.properties')) ?? '').split('\n');
  return lines.map((line) => line.split('=').map((part) => part.trim())).find(([key]) => key === name)?.[1];
}

/** Programs such as aidl live in the SDK, off the PATH. */
export function findBuildTool(program: string, env: NodeJS.ProcessEnv): string | undefined {
  return sdkFoldersIn('build-tools', env)
    .map(({ path }) => join(path, program))
    .find(isExecutable);
}

export function checkNdk(range: string, prober: Prober): Finding {
  const { env } = prober;
  const subject = { category: 'runtime', name: NDK, expected: range };
  const folders = [
    env.ANDROID_NDK_HOME,
    env.ANDROID_NDK_ROOT,
    ...sdkFoldersIn('ndk', env).map(({ path }) => path),
  ];
  const revisions = folders.flatMap(
    (folder) => (folder && isDirectory(folder) && property(folder, 'Pkg.Revision')) || [],
  );

  const matching = revisions.find((revision) => satisfiesRange(NDK, revision, range));
  if (matching) return finding(subject, 'pass', matching);
  const wanted = ndkPackage(range);
  const suggestion = wanted === undefined ? null : suggestSdkPackages([wanted], sdkRoot(env), prober);
  const absence = sdkRoot(env) === undefined ? `not found, and ${NO_ROOT}` : 'not found';
  return finding(subject, 'fail', [...new Set(revisions)].join(', ') || absence, {
    missing: { package: NDK, suggestion },
  });
}

export function checkAndroidSdk(
  { compileSdk, buildTools }: NonNullable<ProjectSpec['androidSdk']>,
  prober: Prober,
): Finding {
  const { env } = prober;
  const platforms = sdkFoldersIn('platforms', env)
    .filter(({ path }) => existsSync(join(path, 'android.jar')))
    .map(
      ({ name, path }) =>
        `platforms;android-${property(path, 'AndroidVersion.ApiLevel') ?? name.replace(/^android-|-ext\d+$/g, '')}`,
    );
  const installed = new Set([
    ...platforms,
    ...sdkFoldersIn('build-tools', env).map(({ name }) => `build-tools;${name}`),
  ]);
  const wanted = [
    compileSdk && `platforms;android-${compileSdk}`,
    buildTools && `build-tools;${buildTools}`,
  ].flatMap((name) => name || []);

  const subject = { category: 'runtime', name: 'android_sdk', expected: wanted.join(', ') || 'installed' };
  const absent = wanted.filter((name) => !installed.has(name));
  const root = sdkRoot(env);
  if (absent.length === 0 && root && isDirectory(root))
    return finding(subject, 'pass', wanted.join(', ') || root);

  const present = installed.size > 0 ? `only ${[...installed].join(', ')}` : `nothing in ${root}`;
  const actual = root === undefined ? NO_ROOT : present;
  const suggestion = suggestSdkPackages(absent.length > 0 ? absent : ['platform-tools'], root, prober);
  return finding(subject, 'fail', actual, { missing: { package: subject.name, suggestion } });
}
