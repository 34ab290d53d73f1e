import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { findOnPath } from '../../../platform/files.js';
import { writeFiles } from '../../../test/support/manifests.js';
import { java, RECORDED, standIn, telling } from '../../../test/support/recorded-tools.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { Prober } from './prober.js';
import { checkRuntime, checkTool } from './programs.js';

const newFolder = scratchFolders();
const project = newFolder();
const proberWith = (programs: Record<string, string>, limitMs?: number) =>
  new Prober({ PATH: writeFiles(newFolder(), programs, 0o755) }, project, limitMs);

const PROGRAMS: Record<string, string> = { python: 'python3', rust: 'rustc' };
const go = (version: string) => standIn('version', `go version go${version} linux/amd64`);

test.each([
  ['java', '17.0.15', '>=17', '>=21', RECORDED.java],
  ['java', '1.8.0_472', '8', '>=17', java('openjdk version "1.8.0_472"')],
  ['java', '1.8.0_392', '1.8', '>=1.9', java('java version "1.8.0_392"')],
  ['java', '1.7.0_80', '7', '>=1.8', java('java version "1.7.0_80"')],
  ['java', '21-ea', '>=21', '<21', java('openjdk version "21-ea" 2023-09-19')],
  ['java', '21', '>=1.8', '17', java('Picked up JAVA_TOOL_OPTIONS: -Dv=1.2\nopenjdk version "21"')],
  ['gradle', '8.11.1', '>=8.4', '>=9', RECORDED.gradle],
  ['protoc', '35.1', '>=22', '^3', RECORDED.protoc],
  ['protoc', '3.21.12', '^3.21', '>=22', telling('libprotoc 3.21.12')],
  ['cmake', '3.25.1', '>=3.22', '>=3.26', RECORDED.cmake],
  ['node', '20.20.2', '^20.19', '>=22', telling('v20.20.2')],
  ['python', '3.11.7', '3.11', '3.1', telling('Python 3.11.7')],
  ['python', '3.13.0rc1', '>=3.13', '<3.13', telling('Python 3.13.0rc1')],
  ['python', '2.7.18', '2', '>=3', standIn('--version', 'Python 2.7.18', { stream: 2 })],
  ['go', '1.26.3', '>=1.22', '>=1.27', go('1.26.3')],
  ['go', '1.20', '1.20', '1.2', go('1.20')],
  ['go', '1.22rc1', '>=1.22', '>=1.23', go('1.22rc1')],
  ['rust', '1.95.0', '>=1.80', '>=1.96', telling('rustc 1.95.0 (59807616e 2026-04-14)')],
  ['rust', '1.97.0-nightly', '>=1.97', '<1.97', telling('rustc 1.97.0-nightly (59807616e 2026-04-14)')],
  ['b2sum', '24.04', '>=24.4', '>=24.5', telling('b2sum (tools) 24.04')],
  ['less', '590', '>=500', '>=600', telling('less 590 (GNU regular expressions)')],
])('%s %s meets %s and not %s', async (name, actual, met, unmet, script) => {
  const prober = proberWith({ [PROGRAMS[name] ?? name]: script });
  const check = (range: string) => checkRuntime(name, range, project, prober);

  expect(await check(met)).toEqual({
    check: { category: 'runtime', name, expected: met, actual, status: 'pass' },
  });
  expect(await check(unmet)).toMatchObject({ check: { actual, status: 'fail' }, missing: { package: name } });
});

test.each([
  ['gradle', 'gradle', 'ERROR: JAVA_HOME is set to an invalid directory: /jdk-17.0'],
  ['rust', 'rustc', 'error: rustup could not choose a version of rustc to run'],
])('a %s that fails is quoted', async (name, program, complaint) => {
  const prober = proberWith({ [program]: standIn('--version', complaint, { stream: 2, status: 1 }) });
  expect((await checkRuntime(name, '*', project, prober)).check).toMatchObject({
    status: 'fail',
    actual: `${prober.find(program)} tells no version: ${complaint}`,
  });
});

test.each([
  ['8.11.1-bin', 'pass', '8.11.1'],
  ['7.6-all', 'fail', '7.6'],
])('the wrapper for Gradle %s decides, and asks for no install', async (release, status, version) => {
  const settings = 'gradle/wrapper/gradle-wrapper.properties';
  const directory = writeFiles(newFolder(), {
    [settings]: `distributionUrl=https\\://services.gradle.org/distributions/gradle-${release}.zip\r\n`,
  });
  const { check, missing } = await checkRuntime('gradle', '>=8.4', directory, proberWith(RECORDED));
  expect([check.status, check.actual, missing]).toEqual([status, `${version}, in ${settings}`, undefined]);
});

test('a tool that tells no version only has to be there', async () => {
  const prober = proberWith({ aidl: RECORDED.aidl });
  expect((await checkTool('aidl', prober)).check).toMatchObject({
    status: 'pass',
    actual: prober.find('aidl'),
  });
  expect((await checkTool('protoc', prober)).check).toMatchObject({ status: 'fail', actual: 'not found' });
});

test.each([
  ['#!/bin/sh\necho libx.so is absent >&2; exit 127', 'libx.so is absent'],
  ['#!/bin/sh\nexit 126', 'status 126'],
  ['#!/bin/sh\nkill -KILL $$', 'SIGKILL'],
  ['#!/no/such/interpreter\n', 'ENOENT'],
])('the tool %j does not run, and is lacking', async (script, why) => {
  const prober = proberWith({ anvil: script });
  expect(await checkTool('anvil', prober)).toMatchObject({
    check: { status: 'fail', actual: `${prober.find('anvil')} does not run: ${why}` },
    missing: { package: 'anvil' },
  });
});

test('a probe that hangs is given up, and the child that holds its pipe is ended', async () => {
  const pids = join(newFolder(), 'pids');
  const script = `#!/bin/sh\n${findOnPath('sleep')} 600 &\necho $$ $! >> '${pids}'\nwait\n`;
  const prober = proberWith({ java: script, cmake: script }, 500);

  const found = await Promise.all([checkRuntime('java', '*', project, prober), checkTool('cmake', prober)]);

  expect(found.map(({ check, missing }) => [check.status, check.actual, missing])).toEqual([
    ['fail', 'no answer within 0.5 s', undefined],
    ['warn', 'no answer within 0.5 s', undefined],
  ]);
  const started = readFileSync(pids, 'utf8').trim().split(/\s/);
  const states = spawnSync('ps', ['-o', 'stat=', '-p', started.join()], { encoding: 'utf8' }).stdout;
  expect(started).toHaveLength(4);
  expect(states.split('\n').filter((state) => /^\s*[^Z\s]/.test(state))).toEqual([]);
});

test.each([
  ['java', '-version', / version "(.+?)"/],
  ['cmake', '--version', /^cmake version ([\d.]+)/],
])("this machine's %s is read as it prints itself, or is not found", async (name, flag, pattern) => {
  const { error, stdout, stderr } = spawnSync(name, [flag], { encoding: 'utf8' });
  const { check } = await checkRuntime(name, '>=3', project, new Prober(process.env, project));

  const version = error ? undefined : pattern.exec(stdout + stderr)?.[1];
  // macOS has a `java` that only says that there is none.
  const absence = error ? 'not found' : 'tells no version';
  expect(check.actual.replace(/.* (tells no version):.*/, '$1')).toBe(version ?? absence);
  expect(check.status).toBe(version ? 'pass' : 'fail');
});
