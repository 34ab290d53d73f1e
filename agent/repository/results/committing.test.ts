import { execFileSync } from 'node:child_process';
import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { Repository } from '../../../test/support/repository.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { filesIn, Workshop } from '../../../test/support/workshop.js';

const newFolder = scratchFolders();

afterEach(() => void (process.env.GIT_CONFIG_GLOBAL = '/dev/null'));

async function resultIn(project: Repository, isWorktree = false) {
  const run = await new Workshop(newFolder()).begin(project, { isWorktree });
  await run.turn(() => run.checkout.write({ 'work.txt': 'work\n' }));
  return run.result();
}

test('where git knows no user, the commit is by Hal', async () => {
  const project = new Repository(newFolder());
  const { commit } = await resultIn(project);
  expect(project.git('log', '-1', '--format=%an <%ae> %s', commit)).toBe(
    'Hal-o-swarm <hal@localhost> Reach the goal',
  );
});

test.each([
  ['in place', false],
  ['in a worktree', true],
])(
  "%s, it has the identity and the signature that the project's folder is given",
  async (_name, isWorktree) => {
    const [home, project] = [newFolder(), new Repository(newFolder('내 app'))];
    const [key, signers] = [join(home, 'key'), join(home, 'signers')];
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
    writeFileSync(
      signers,
      `ada@work.example ${execFileSync('ssh-keygen', ['-y', '-f', key], { encoding: 'utf8' })}`,
    );
    writeFileSync(
      join(home, 'work'),
      `[user]\nemail = ada@work.example\nsigningKey = ${key}\n[gpg]\nformat = ssh\n[commit]\ngpgSign = true\n`,
    );
    writeFileSync(
      join(home, 'config'),
      `[user]\nname = Ada\nemail = ada@home.example\n[includeIf "gitdir:${project.directory}/"]\npath = work\n`,
    );
    process.env.GIT_CONFIG_GLOBAL = join(home, 'config');

    const { commit } = await resultIn(project, isWorktree);
    expect(
      project.git(
        '-c',
        `gpg.ssh.allowedSignersFile=${signers}`,
        'log',
        '-1',
        '--format=%an %ae %ce %G?',
        commit,
      ),
    ).toBe('Ada ada@work.example ada@work.example G');
  },
);

test('a signature that cannot be made is for a person to mend, and nothing is committed without it', async () => {
  const project = new Repository(newFolder());
  project.git('config', 'commit.gpgSign', 'true');
  project.git('config', 'gpg.format', 'ssh');
  project.git('config', 'user.signingKey', join(project.directory, 'no-such-key'));

  await expect(resultIn(project)).rejects.toMatchObject({ code: 'checkout_failed' });
  expect(filesIn(project, 'HEAD')).toEqual(['README.md']);
});

test('a hook in an ignored folder holds in a worktree too, and its words go to the session', async () => {
  const project = new Repository(newFolder(), { '.gitignore': '.husky/\n' });
  project.write({ '.husky/pre-commit': '#!/bin/sh\necho "No work on Fridays."\nexit 1\n' });
  chmodSync(join(project.directory, '.husky/pre-commit'), 0o755);
  project.git('config', 'core.hooksPath', '.husky');

  expect(await resultIn(project, true)).toMatchObject({
    outcome: 'refused',
    commit: project.git('rev-parse', 'HEAD'),
    feedback: expect.stringContaining('No work on Fridays.'),
  });
});
