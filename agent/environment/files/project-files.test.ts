import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { isExecutable } from '../../../platform/files.js';
import { type FixSelection, SAFE_FIXES } from '../../../protocol/environment/report.js';
import { specFrom, writeFiles } from '../../../test/support/manifests.js';
import { Repository } from '../../../test/support/repository.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { surveyProject } from '../survey.js';
import { compareAgentMd, readAgentMd } from './agent-md.js';
import { OUTSIDE_PROJECT } from './managed-file.js';

const newFolder = scratchFolders();
const newRepository = (files: Record<string, string> | null = null) =>
  new Repository(newFolder('내 project'), files);

const FORCE = { force: true };
const HOOK = '.git/hooks/pre-commit';
const NOTES = ['PROGRESS.md', 'CURRENT_TASK.md', 'DECISIONS.md'].map((name) => `notes/${name}`);
const ENTRY = {
  agent_config: { context_dir: 'notes', required_docs: ['api.md'] },
  git: { hooks: ['pre-commit'] },
};

async function survey({ directory }: Repository, order: FixSelection | null, version = 'one') {
  const spec = specFrom(ENTRY, {
    'templates/AGENT.md': `# {{project_name}}\n${version}\n`,
    'templates/docs/api.md': `${version}\n`,
    'templates/hooks/pre-commit': `#!/bin/sh\r\n# ${version}\r\n`,
  });
  const { report, applied } = await surveyProject({ directory, spec, env: {} }, order);
  return {
    ...report,
    applied,
    written: applied.map(({ action, file }) => `${action} ${file}`),
    drift: report.drift.map(({ type, file }) => `${type} ${file}`),
    unmet: report.checks.filter(({ status }) => status !== 'pass'),
  };
}

function stateOf(folder: string) {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => {
    const found = statSync(join(folder, name));
    return [name, found.mtimeMs, found.isFile() && readFileSync(join(folder, name), 'latin1')];
  });
}

test('a check writes nothing, a fix writes what is missing, and a second pass changes nothing', async () => {
  const repository = newRepository();
  const files = ['AGENT.md', ...NOTES, 'docs/api.md', HOOK];
  const bare = stateOf(repository.directory);
  expect(await survey(repository, null)).toMatchObject({
    status: 'missing',
    drift: files.map((file) => `missing ${file}`),
  });
  expect(stateOf(repository.directory)).toEqual(bare);

  expect(await survey(repository, SAFE_FIXES)).toMatchObject({
    status: 'ready',
    written: files.map((file) => `create ${file}`),
  });
  expect([repository.read('AGENT.md'), repository.read(HOOK)]).toEqual([
    '# app\none\n',
    '#!/bin/sh\n# one\n',
  ]);
  expect(isExecutable(join(repository.directory, HOOK))).toBe(true);
  expect(repository.git('status', '--porcelain')).toBe('');

  const provisioned = stateOf(repository.directory);
  expect(await survey(repository, FORCE)).toMatchObject({ status: 'ready', written: [] });
  expect(stateOf(repository.directory)).toEqual(provisioned);
});

test("Hal's own files follow their templates, and an edited one only by force, with a copy", async () => {
  const repository = newRepository();
  await survey(repository, SAFE_FIXES);
  repository.write({ 'AGENT.md': 'mine\n', 'docs/api.md': 'one\r\n', 'notes/PROGRESS.md': 'Half way.\n' });

  expect((await survey(repository, null, 'two')).drift).toEqual([
    'modified AGENT.md',
    'outdated docs/api.md',
    `outdated ${HOOK}`,
  ]);
  expect(await survey(repository, SAFE_FIXES, 'two')).toMatchObject({
    status: 'degraded',
    written: ['unexclude AGENT.md', 'update docs/api.md', `update ${HOOK}`],
  });
  expect(repository.read('AGENT.md')).toBe('mine\n');

  const { status, applied } = await survey(repository, FORCE, 'two');
  expect([status, applied.length]).toEqual(['ready', 1]);
  expect(
    ['AGENT.md', applied[0]?.copy ?? '', 'notes/PROGRESS.md'].map((file) => repository.read(file)),
  ).toEqual(['# app\ntwo\n', 'mine\n', 'Half way.\n']);
  expect(repository.git('status', '--porcelain')).toBe('');
});

test("git sees an edit of Hal's file after the next fix, until Hal's content is back", async () => {
  const repository = newRepository();
  await survey(repository, SAFE_FIXES);
  const status = () => repository.git('status', '--porcelain', '--untracked-files=all');
  repository.write({ 'docs/api.md': 'mine\n' });

  expect((await survey(repository, null)).fixes).toMatchObject([
    { action: 'unexclude' },
    { action: 'replace' },
  ]);
  expect(status()).toBe('');
  expect(await survey(repository, SAFE_FIXES)).toMatchObject({
    written: ['unexclude docs/api.md'],
    fixes: [{ action: 'replace' }],
  });
  expect([status(), (await survey(repository, SAFE_FIXES)).written]).toEqual(['?? docs/api.md', []]);

  repository.write({ 'docs/api.md': 'one\n' });
  expect((await survey(repository, SAFE_FIXES)).written).toEqual(['exclude docs/api.md']);
  expect(status()).toBe('');
});

test("a person's own rule for their own file stays", async () => {
  const repository = newRepository();
  repository.write({ 'AGENT.md': 'mine\n', '.git/info/exclude': '/AGENT.md\n' });
  await survey(repository, SAFE_FIXES);
  expect(repository.git('status', '--porcelain')).toBe('');
});

test('a tracked file that matches but for CRLF is left alone, and later updated as a change to commit', async () => {
  const repository = newRepository({ 'AGENT.md': '# app\r\none\r\n', 'api.md': "the repository's own" });
  expect((await survey(repository, SAFE_FIXES)).status).toBe('ready');
  expect([repository.git('status', '--porcelain'), repository.has('docs')]).toEqual(['', false]);
  expect(compareAgentMd(repository.directory, '# app\none\n').patch).toBe('');
  expect(compareAgentMd(repository.directory, '# app\ntwo\n').patch).toContain(' # app\n-two\n+one\n');

  expect((await survey(repository, { force: false, only: 'AGENT.md' }, 'two')).written).toEqual([
    'update AGENT.md',
  ]);
  expect(repository.git('status', '--porcelain')).toBe('M AGENT.md');
});

describe('hooks', () => {
  test('go where core.hooksPath says, inside the project', async () => {
    const repository = newRepository();
    repository.git('config', 'core.hooksPath', '.githooks');
    expect((await survey(repository, SAFE_FIXES)).written).toContain('create .githooks/pre-commit');
    expect([repository.has(HOOK), repository.git('status', '--porcelain')]).toEqual([false, '']);
  });

  test.each([
    [
      'core.hooksPath',
      (repository: Repository, shared: string) => repository.git('config', 'core.hooksPath', shared),
    ],
    [
      'a link',
      ({ directory }: Repository, shared: string) =>
        symlinkSync(join(shared, 'pre-commit'), join(directory, HOOK)),
    ],
  ])('that %s takes from outside the project are left alone, and hold no run', async (_name, share) => {
    const [repository, shared] = [newRepository(), writeFiles(newFolder(), { 'pre-commit': 'shared' })];
    share(repository, shared);
    const before = stateOf(shared);

    expect(await survey(repository, FORCE)).toMatchObject({
      status: 'degraded',
      unmet: [{ name: 'pre-commit' }],
    });
    expect(stateOf(shared)).toEqual(before);
  });

  test("of a person's stay, and Hal's own is made executable again", async () => {
    const repository = newRepository();
    repository.write({ [HOOK]: 'mine' });
    expect(await survey(repository, SAFE_FIXES)).toMatchObject({
      status: 'degraded',
      drift: [`modified ${HOOK}`],
    });
    expect(repository.read(HOOK)).toBe('mine');

    repository.write({ [HOOK]: '#!/bin/sh\n# one\n' });
    chmodSync(join(repository.directory, HOOK), 0o644);
    expect(await survey(repository, SAFE_FIXES)).toMatchObject({
      status: 'ready',
      written: [`update ${HOOK}`],
    });
  });
});

test.each([
  ['AGENT.md', 'file', ['AGENT.md']],
  ['AGENT.md', 'absent', ['AGENT.md']],
  ['docs', '.', ['api.md']],
  ['notes', '.', NOTES],
  ['notes', 'absent/folder', NOTES],
])('%s as a link to %s outside the project is refused, even by force', async (link, target, names) => {
  const [repository, outside] = [newRepository(), writeFiles(newFolder(), { file: 'private' })];
  symlinkSync(join(outside, target), join(repository.directory, link));
  const before = stateOf(outside);

  expect((await survey(repository, FORCE)).unmet).toMatchObject(
    names.map((name) => ({ name, status: 'fail', actual: OUTSIDE_PROJECT })),
  );
  expect(stateOf(outside)).toEqual(before);
  expect(readAgentMd(repository.directory)).not.toBe('private');
});

test('AGENT.md as a link into .git/ is not read', () => {
  const { directory } = newRepository();
  symlinkSync('.git/config', join(directory, 'AGENT.md'));
  expect(readAgentMd(directory)).toBeNull();
});

test('a docs/ that is a link inside the project is written through, and stays out of git', async () => {
  const repository = newRepository();
  mkdirSync(join(repository.directory, 'real-docs'));
  symlinkSync('real-docs', join(repository.directory, 'docs'));
  repository.commit({});

  expect((await survey(repository, SAFE_FIXES)).unmet).toEqual([]);
  expect(repository.read('real-docs/api.md')).toBe('one\n');
  expect(repository.git('status', '--porcelain')).toBe('');
});

test('a file that cannot be read fails by itself', async () => {
  const repository = newRepository();
  mkdirSync(join(repository.directory, 'AGENT.md'));
  expect((await survey(repository, FORCE)).unmet).toMatchObject([
    { name: 'AGENT.md', actual: expect.stringContaining('EISDIR') },
  ]);
});
