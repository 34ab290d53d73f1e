import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sha256 } from '../../platform/hash.js';
import { shellLine, shellQuote } from '../../platform/shell.js';
import { commonGitFolder, gitPath } from '../repository/git/index.js';
import { type Sandbox, SANDBOX_FILES } from '../sandbox/index.js';

/**
 * Gives a folder of hooks for a push from outside, whose `pre-push` runs the repository's in the sandbox. git-lfs uploads in that
 * hook, which takes the person's keys, so that part is done outside.
 */
export async function writePushHooks(sandbox: Sandbox, directory: string): Promise<string> {
  const [hooks, gitFolder] = await Promise.all([gitPath(directory, 'hooks'), commonGitFolder(directory)]);
  const hook = join(hooks, 'pre-push');
  const inside = shellLine([...sandbox.gitPrefix(directory, { runsHooks: true }), hook]);
  const lines = [
    '#!/bin/sh',
    'refs=$(cat)',
    `[ ! -x ${shellQuote(hook)} ] || echo "$refs" | env -u GIT_COMMON_DIR -u GIT_CONFIG_PARAMETERS GIT_LFS_SKIP_PUSH=1 ${inside} "$@" || exit`,
    // It would install its own hooks here.
    ...(existsSync(join(gitFolder, 'lfs/objects'))
      ? ['echo "$refs" | git -c core.hooksPath=/dev/null lfs pre-push "$@"']
      : []),
  ];
  return dirname(
    sandbox.write(`${SANDBOX_FILES.hooks}/${sha256(directory, 16)}/pre-push`, `${lines.join('\n')}\n`),
  );
}
