import { HalError } from '../../protocol/errors.js';
import { git } from '../repository/git/index.js';

const PERSON = String.raw`(.*) <(.*)> (\d+ [+-]\d+)\n`;
const COMMIT = new RegExp(
  String.raw`^tree (\w+)\n((?:parent \w+\n)*)author ${PERSON}committer ${PERSON}\n([^]*)$`,
);

/** Signs a commit that git is making in a sandbox: git makes the same one outside, with whatever key the person has set up. */
export async function signatureFor(directory: string, commit: string): Promise<string> {
  const [, tree, parents = '', ...fields] = COMMIT.exec(commit) ?? [];
  if (tree === undefined)
    throw new HalError('bad_request', 'In the sandbox, only a plain commit can be signed.');

  const names = ['AUTHOR', 'COMMITTER'].flatMap((role) =>
    ['NAME', 'EMAIL', 'DATE'].map((part) => `GIT_${role}_${part}`),
  );
  const env = Object.fromEntries(
    names.map((name, index) => [name, `${name.endsWith('DATE') ? '@' : ''}${fields[index]}`]),
  );
  const parentArgs = (parents.match(/\w+$/gm) ?? []).flatMap((parent) => ['-p', parent]);
  const signed = await git(directory, ['commit-tree', '--gpg-sign', ...parentArgs, tree], {
    env,
    input: fields.at(-1),
    timeoutMs: 60_000,
  });
  const header = /^gpgsig\S* (.*\n(?: .*\n)*)/m.exec(await git(directory, ['cat-file', 'commit', signed]));
  return header?.[1]?.replace(/^ /gm, '') ?? '';
}
