import { execSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { specFrom, writeFiles } from '../../../test/support/manifests.js';
import { standIn } from '../../../test/support/recorded-tools.js';
import { Repository } from '../../../test/support/repository.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { Prober } from '../probes/prober.js';
import { surveyProject } from '../survey.js';
import { installJobOf, missingPrivilege } from './needs.js';
import { isRoot, suggestProgram } from './suggestions.js';

const newFolder = scratchFolders();
const SUDO = isRoot() ? '' : 'sudo -n ';

function proberWith(programs: Record<string, string>) {
  const PATH = writeFiles(newFolder(), programs, 0o755);
  return new Prober({ PATH }, PATH);
}

/** Of a machine with no programs, and no repository yet. */
async function needsOf(entry: object, directory = newFolder(), HOME = newFolder()) {
  return (await surveyProject({ directory, spec: specFrom(entry), env: { HOME } }, null)).report.needs;
}

test.each([
  ['java', '>=17', 'apt-get', `${SUDO}apt-get update && ${SUDO}apt-get install -y openjdk-17-jdk-headless`],
  ['java', '>=21', 'dnf', `${SUDO}dnf install -y java-21-openjdk-devel`],
  ['java', '1.8', 'brew', 'brew install openjdk@8'],
  ['java', '>=99', 'brew', null],
  ['protoc', '*', 'brew', 'brew install protobuf'],
  ['cmake', '*', 'unknown-manager', null],
  ['gradle', '8.4', 'brew', expect.stringContaining('/distributions/gradle-8.4-bin.zip')],
])('the suggestion for %s %s with %s', (name, range, manager, command) => {
  expect(suggestProgram(name, range, proberWith({ [manager]: '' }))).toEqual(command);
});

const WILLING = { sudo: standIn('-n true', '') };
const UNWILLING = { sudo: standIn('-n true', 'sudo: a password is required', { stream: 2, status: 1 }) };
const NO_SUDO = expect.stringContaining('cannot use sudo without a password');

test.each([
  ['sudo apt-get install x', false, WILLING, null],
  ['sudo apt-get install x', false, UNWILLING, NO_SUDO],
  ['yes | A=1 /usr/bin/sudo make install', true, {}, NO_SUDO],
  ['cd x && apt-get install x', false, WILLING, expect.stringContaining('This takes root')],
  ['apt-get install x', true, {}, null],
  ['pip install --user sudoku', false, {}, null],
])('the obstacle to `%s`, with root %s (%#)', async (command, root, programs, obstacle) => {
  expect(await missingPrivilege(command, proberWith(programs), root)).toEqual(obstacle);
});

test.each(['', 'not there/app'])('a vacant directory (%j) needs a clone', async (below) => {
  const directory = join(newFolder('my app'), below);
  expect(await needsOf({ git: { remote: 'git@host:app.git', branch: 'main' } }, directory)).toMatchObject([
    {
      package: 'repository',
      command: `git clone --recurse-submodules --branch main -- git@host:app.git '${directory}'`,
      obstacle: null,
    },
  ]);
});

test("the manifest's command is taken, and no two projects share its digest", async () => {
  const entry = { tools: ['x'], install: { x: 'sh setup.sh' } };
  const [[, one], [, other]] = await Promise.all([needsOf(entry), needsOf(entry)]);

  expect(one).toMatchObject({ command: 'sh setup.sh', reason: 'x: not found (wanted: installed)' });
  expect(one?.digest).not.toBe(other?.digest);
});

test("projects share the digest of Hal's own suggestion", async () => {
  const entry = { tools: ['x'], env_vars: { PATH: writeFiles(newFolder(), { brew: '' }, 0o755) } };
  const [[, one], [, other]] = await Promise.all([needsOf(entry), needsOf(entry)]);
  expect(one).toMatchObject({ command: 'brew install x', digest: other?.digest });
});

test("the manifest's command for an absent directory runs inside it", () => {
  const directory = join(newFolder(), 'not there/app');
  const job = installJobOf('repository', 'pwd', {
    directory,
    spec: specFrom({ install: { repository: 'pwd' } }),
  });
  expect(execSync(job.command, { cwd: job.directory, encoding: 'utf8' })).toBe(`${directory}\n`);
});

test("only the manifest's installs wait for the repository", async () => {
  const entry = { tools: ['x', 'y'], install: { x: 'npm ci', repository: 'git init' } };
  const waiting = async (directory: string) =>
    (await needsOf(entry, directory)).filter((need) => need.awaitsRepository).map((need) => need.package);

  expect(await waiting(newFolder())).toEqual(['x']);
  expect(await waiting(writeFiles(newFolder(), { half: '' }))).toEqual(['x']);
  expect(await waiting(new Repository(newFolder(), null).directory)).toEqual([]);
});

test.each([{ runtime: { x: '*' } }, { tools: ['x'] }])(
  'the need of %j is the same whatever a broken program prints, and unanswered if it hangs',
  async (entry) => {
    const [PATH, directory] = [newFolder(), newFolder()];
    const spec = specFrom({ ...entry, env_vars: { PATH }, install: { x: 'get x' } });
    const reportWith = async (script: string, probeLimitMs?: number) => {
      writeFiles(PATH, { x: `#!/bin/sh\n${script}\n` }, 0o755);
      return (await surveyProject({ directory, spec, env: {}, probeLimitMs }, null)).report;
    };
    const { digest, evidence } = (await reportWith('echo one; exit 127')).needs[1] ?? {};

    expect((await reportWith('echo two; exit 127')).needs[1]).toMatchObject({
      package: 'x',
      digest,
      evidence,
    });
    expect(await reportWith('exec /bin/sleep 60', 100)).toMatchObject({
      needs: [{ package: 'repository' }],
      unanswered: [{ digest }],
    });
  },
);

test('too little disk suggests removing the caches that exist', async () => {
  const home = writeFiles(newFolder(), { '.gradle/caches/a': '', '.gradle/gradle.properties': '' });
  expect((await needsOf({ min_free_disk_gb: 1e9 }, newFolder(), home))[1]).toMatchObject({
    package: 'disk',
    reason: expect.stringMatching(/^disk: [\d.]+ GB free \(wanted: 1000000000 GB free\)$/),
    command: `rm -rf -- ${home}/.gradle/caches`,
  });
  expect(await needsOf({ min_free_disk_gb: 0 })).toMatchObject([{ package: 'repository', command: null }]);
});
