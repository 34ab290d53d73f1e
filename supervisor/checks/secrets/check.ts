import { describeFindings, type Scan } from '../../../protocol/records/secrets.js';
import { scanRun } from '../../../protocol/requests/index.js';
import { plural, shorten } from '../../../protocol/text.js';
import { hasOwnDiff, type Runs } from '../../runs/index.js';
import type { Check, CheckResult } from '../check.js';
import type { KnownSecrets } from './table.js';

/** Has the node scan what a run has added. It comes before the reviews, which would send a secret to more models. */
export function secretsCheck({ runs, secrets }: { runs: Runs; secrets: KnownSecrets }): Check {
  return {
    name: 'secrets',
    verifies: false,
    appliesTo: hasOwnDiff,
    title: () => 'Scan for secrets',

    async evaluate({ id, project }, attempt, fence) {
      const args = { commit: attempt.result.commit, allowed: secrets.allowedIn(project) };
      const scan = await runs.port.request(fence, scanRun, `scan/${attempt.id}`, args);
      secrets.recordFindings(project, id, scan.findings);
      return resultOf(scan, project);
    },
  };
}

function resultOf({ findings, unread }: Scan, project: string): CheckResult {
  const [first] = findings;
  if (!first) {
    const caveat = unread > 0 ? `; ${plural(unread, 'binary or very large file')} not read` : '';
    return { status: 'pass', summary: `none found${caveat}` };
  }

  const places = describeFindings(findings);
  const remedy = `If one is harmless: \`halctl secret allow ${project} ${first.fingerprint}\``;
  return {
    status: 'feedback',
    summary: `found ${shorten(places.join('; '), 400)}. ${remedy}`,
    feedback: [
      'Your work holds what looks like a secret:',
      places.map((place) => `- ${place}`).join('\n'),
      'Take each out. Read it from the environment or from a file that git ignores, or use a plain placeholder. ' +
        'One that is in a commit stays there when a later commit deletes it, so rewrite the commits that you have made, and no others. ' +
        'Do not disguise it. If it is harmless and has to stay, report that you are blocked, and name its fingerprint: only a person can allow it.',
    ].join('\n\n'),
  };
}
