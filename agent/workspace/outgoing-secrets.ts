import { basename } from 'node:path';
import { HalError } from '../../protocol/errors.js';
import { describeFindings } from '../../protocol/records/secrets.js';
import type { Destination } from '../../protocol/requests.js';
import { type Masker, scanForSecrets } from '../secrets/index.js';
import { git } from './git.js';
import { commitsOn } from './remote.js';
import { headUnder } from './snapshots.js';

const SECRET_NAME =
  /^(\.env(\..*)?|.*\.(env|pem|key|p12|pfx|jks|keystore|tfstate)|id_(rsa|dsa|ecdsa|ed25519)|\.(netrc|pgpass|htpasswd|pypirc)|(credentials|secrets?)(\.(json|ya?ml|toml|txt))?)$/i;
const SAMPLE_NAME = /\.(example|sample|template|dist)$/i;

const LARGEST_READ_BYTES = 1_000_000;
const MOST_NAMED = 10;

/** The files that a snapshot has and its parent has not. A person's own commit has none. */
async function untrackedIn(directory: string, commit: string): Promise<string[]> {
  const head = await headUnder(directory, commit);
  if (head === commit) return [];
  const listing = await git(directory, [
    'diff-tree',
    '-r',
    '-z',
    '--root',
    '--no-commit-id',
    '--name-only',
    '--diff-filter=A',
    commit,
  ]);
  return listing.split('\0').filter(Boolean);
}

async function looksSecret(
  directory: string,
  commit: string,
  path: string,
  masker: Masker,
): Promise<boolean> {
  if (SECRET_NAME.test(basename(path)) && !SAMPLE_NAME.test(path)) return true;
  // A nested repository has no content here.
  const size = await git(directory, ['cat-file', '-s', `${commit}:${path}`]).then(Number, () => Infinity);
  if (size > LARGEST_READ_BYTES) return false;
  const text = await git(directory, ['cat-file', '-p', `${commit}:${path}`]);
  return masker.text(text) !== text;
}

/** Nobody chose to commit a snapshot's untracked files, so a suspicion is enough. */
async function refuseUntracked(directory: string, commit: string, masker: Masker): Promise<void> {
  const suspects: string[] = [];
  for (const path of await untrackedIn(directory, commit)) {
    if (suspects.length < MOST_NAMED && (await looksSecret(directory, commit, path, masker)))
      suspects.push(path);
  }
  if (suspects.length === 0) return;
  throw new HalError(
    'looks_secret',
    `Untracked files in ${directory} look like secrets, so nothing is pushed: ${suspects.join(', ')}.`,
  );
}

/** A push cannot be taken back. It sends all commits that the remote lacks, whoever has made them. */
export async function refuseSecrets(
  { directory, project }: { directory: string; project: string },
  commit: string,
  { remote, allowed }: Destination,
  masker: Masker,
): Promise<void> {
  await refuseUntracked(directory, commit, masker);

  const known = await commitsOn(directory, remote);
  const isSnapshot = (await headUnder(directory, commit)) !== commit;
  const { findings } = await scanForSecrets({ directory, commit, isSnapshot, known, allowed });
  if (findings.length === 0) return;
  throw new HalError(
    'looks_secret',
    `${directory} has secrets, so nothing is pushed: ${describeFindings(findings).join('; ')}.`,
    `Take each out of the files and the commits, or let a harmless one pass with \`halctl secret allow ${project} ${findings[0]?.fingerprint}\`.`,
  );
}
