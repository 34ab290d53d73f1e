// Blocks pushes of secrets and of a person's uncommitted work, as a push cannot be undone.
import { basename } from 'node:path';
import { HalError } from '../../../protocol/errors.js';
import { describeFindings } from '../../../protocol/records/secrets.js';
import type { PushDestination } from '../../../protocol/requests/index.js';
import { listTruncated } from '../../../protocol/text.js';
import { scanForSecrets } from '../../secrets/index.js';
import { snapshotHead } from '../snapshots/index.js';
import { personalPathsIn } from './personal-commits.js';
import { commitsOn } from './remote.js';

const SECRET_NAME =
  /^(\.env(\..*)?|\.envrc|.*\.(env|pem|key|p12|pfx|jks|keystore|tfstate)|id_(rsa|dsa|ecdsa|ed25519)|\.(netrc|pgpass|htpasswd|pypirc)|(credentials|secrets?)(\.(json|ya?ml|toml|txt))?)$/i;
const SAMPLE_NAME = /\.(example|sample|template|dist)$/i;

export function hasSecretName(path: string): boolean {
  return SECRET_NAME.test(basename(path)) && !SAMPLE_NAME.test(path);
}

/** Checks every commit that the remote lacks, whoever made it, as a push sends them all. */
export async function guardPush(
  { directory, project }: { directory: string; project: string },
  commit: string,
  { remote, allowed, withPersonalContent = false }: PushDestination & { withPersonalContent?: boolean },
): Promise<void> {
  const known = await commitsOn(directory, remote);
  const isSnapshot = (await snapshotHead(directory, commit)) !== commit;
  const { findings } = await scanForSecrets({ directory, commit, isSnapshot, known, allowed });
  if (findings.length > 0)
    throw new HalError(
      'looks_secret',
      `${directory} has secrets, so nothing is pushed: ${describeFindings(findings).join('; ')}.`,
      `Take each out of the files and the commits, or let a harmless one pass with \`halctl secret allow ${project} ${findings[0]?.fingerprint}\`.`,
    );

  const personal = withPersonalContent ? [] : await personalPathsIn(directory, commit, known);
  if (personal.length > 0)
    throw new HalError(
      'personal_content',
      `A session has committed what a person had left uncommitted in ${listTruncated(personal)}, so nothing is pushed.`,
    );
}
