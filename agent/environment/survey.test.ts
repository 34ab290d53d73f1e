import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { ManifestFile } from '../../platform/manifest/index.js';
import { packageFile } from '../../platform/paths.js';
import { type EnvReport, SAFE_FIXES } from '../../protocol/environment/report.js';
import { EXAMPLE_MANIFEST, EXAMPLE_TEMPLATES, specFrom, writeFiles } from '../../test/support/manifests.js';
import { java, RECORDED } from '../../test/support/recorded-tools.js';
import { Repository } from '../../test/support/repository.js';
import { scratchFolders } from '../../test/support/scratch.js';
import { surveyProject } from './survey.js';

const newFolder = scratchFolders();

/** Surveys a project of the example on a made-up machine, to which the example's two paths are moved. */
async function surveyExample(project: string, root: string, variables: NodeJS.ProcessEnv = {}) {
  const manifest = EXAMPLE_MANIFEST.replace(/\/opt|\/usr\/lib\/jvm/g, root);
  const folder = writeFiles(newFolder(), { 'env-manifest.json': manifest, ...EXAMPLE_TEMPLATES });
  const spec = new ManifestFile(join(folder, 'env-manifest.json')).load().specs.get(project) ?? null;
  const repository = new Repository(newFolder(), null);
  repository.git('remote', 'add', 'origin', 'git@proxmox:ai-os-interfaces');

  const env = { PATH: join(root, 'bin'), HOME: root, ...variables };
  return (await surveyProject({ directory: repository.directory, spec, env }, SAFE_FIXES)).report;
}

const actualsOf = ({ checks }: EnvReport) =>
  Object.fromEntries(checks.map(({ name, actual }) => [name, actual]));

const equipped = writeFiles(
  newFolder(),
  {
    'bin/java': java('openjdk version "1.8.0_472"'),
    'bin/gradle': RECORDED.gradle,
    'bin/protoc': RECORDED.protoc,
    'bin/cmake': RECORDED.cmake,
    'bin/ldconfig': RECORDED.ldconfig,
    'java-17/bin/java': RECORDED.java,
    'android-sdk/platforms/android-34/android.jar': '',
    'android-sdk/build-tools/34.0.0/aidl': RECORDED.aidl,
    'android-sdk/ndk/27.2.12479018/source.properties': 'Pkg.Revision = 27.2.12479018\n',
    'conda/lib/libfaiss.a': '',
  },
  0o755,
);

test("an equipped machine is ready, with the java of the project's JAVA_HOME", async () => {
  const report = await surveyExample('ai-os-interfaces', equipped);

  expect(report).toMatchObject({ status: 'ready', drift: [], fixes: [], needs: [] });
  expect(actualsOf(report)).toMatchObject({
    java: '17.0.15',
    gradle: '8.11.1',
    android_sdk: 'platforms;android-34, build-tools;34.0.0',
    protoc: '35.1',
    aidl: join(equipped, 'android-sdk/build-tools/34.0.0/aidl'),
    branch: 'main',
  });
  expect(new Set(report.checks.map(({ category }) => category))).toEqual(
    new Set(['runtime', 'tool', 'env_var', 'agent_config', 'context', 'git', 'docs']),
  );
});

test('the other project has no JAVA_HOME, and so lacks only a newer java', async () => {
  const env = { ANDROID_HOME: join(equipped, 'android-sdk'), CONDA_PREFIX: join(equipped, 'conda') };
  const report = await surveyExample('ai-os-l1', equipped, env);

  expect(report).toMatchObject({ status: 'missing', needs: [{ reason: 'java: 1.8.0_472 (wanted: >=17)' }] });
  expect(actualsOf(report)).toMatchObject({
    ndk: '27.2.12479018',
    cmake: '3.25.1',
    faiss: join(equipped, 'conda/lib/libfaiss.a'),
  });
});

test('a bare machine gets its files, and needs all the rest', async () => {
  const { status, drift, needs } = await surveyExample('ai-os-interfaces', newFolder());
  expect([status, drift]).toEqual(['missing', []]);
  expect(needs.map((need) => need.package).join(' ')).toBe(
    'java gradle android_sdk protoc aidl ANDROID_HOME JAVA_HOME',
  );
});

test('another remote or branch, or an absent path that names no installation, only degrades', async () => {
  const spec = specFrom({
    git: { remote: 'git@host:app', branch: 'next' },
    env_vars: { LOG: '/no/such/log' },
  });
  const { directory } = new Repository(newFolder(), null);
  const { report } = await surveyProject({ directory, spec, env: {} }, SAFE_FIXES);

  expect(report.status).toBe('degraded');
  expect(report.checks.filter(({ status }) => status === 'warn').map(({ actual }) => actual)).toEqual([
    'no such path',
    'none',
    'main',
  ]);
});

test.each([
  [{ git: { remote: 'git@host:app' } }, 'Move what is there away'],
  [{}, 'git init'],
])('a folder with files and no repository fails with the remedy for %j', async (entry, remedy) => {
  const directory = writeFiles(newFolder(), { half: '' });
  const { report } = await surveyProject({ directory, spec: specFrom(entry), env: {} }, SAFE_FIXES);
  expect(report).toMatchObject({
    status: 'missing',
    checks: [{ actual: expect.stringContaining(remedy) }],
    needs: [],
  });
});

test('the shipped manifest passes on the machine that runs its tests', async () => {
  const spec = new ManifestFile(packageFile('env-manifest.json')).load().specs.get('example') ?? null;
  const repository = new Repository(newFolder(), null);
  const { report } = await surveyProject(
    { directory: repository.directory, spec, env: process.env },
    SAFE_FIXES,
  );

  expect(report.checks.filter(({ status }) => status !== 'pass')).toEqual([]);
  expect(actualsOf(report)).toMatchObject({ node: process.versions.node, CI: 'true' });
  expect(repository.read('AGENT.md')).toMatch(/^# example\n\nA Node.js program.\n/);
});
