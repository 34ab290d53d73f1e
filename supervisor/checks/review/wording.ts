// What reviewers and the reviewed are told.
import { oneLine, shorten } from '../../../protocol/text.js';
import { verdictTool } from '../../../protocol/tools.js';
import type { StoredRun } from '../../runs/index.js';
import type { CheckResult } from '../check.js';
import type { Review } from './table.js';

const MOST_MESSAGES = 10;

export interface Circumstances {
  cautions: string[];
  messages: string[];
  /** The summary of the report of done. */
  claim: string;
  /** This role's last verdict on the run. */
  earlier: Review | undefined;
}

/** The facts are JSON, so that nothing which the author wrote can pass for Hal's own words. */
export function reviewGoal(
  reviewed: StoredRun,
  { cautions, messages, claim, earlier }: Circumstances,
): string {
  const { id, goal, verify, contextFolder } = reviewed;
  const facts = {
    goal: shorten(goal ?? `The work that ${contextFolder}/PROGRESS.md describes.`, 16_000),
    addedByPeople: messages.slice(-MOST_MESSAGES).map((message) => shorten(message, 2000)),
    passedVerifyCommand: verify,
    cautions,
    claimOfTheAuthor: shorten(claim, 2000),
    findingsOfTheLastReview: earlier?.verdict === 'reject' ? earlier.findings : undefined,
  };
  const warning =
    'Look into each of the `cautions`: such a change can make a check pass although the work is wrong.';
  return [
    `Review the change of run ${id}.`,
    `The files are as it has left them. Reject the change if it misses its goal or does harm, and not for a matter of taste. Give your verdict with one call of ${verdictTool.name}.`,
    ...(verify === null ? [] : ['You may run `passedVerifyCommand` yourself, exactly as it is written.']),
    ...(cautions.length > 0 ? [warning] : []),
    JSON.stringify(facts, null, 2),
  ].join('\n\n');
}

export function passedBy(reviews: Review[]): CheckResult {
  return { status: 'pass', summary: `passed by ${reviews.map(({ role }) => role).join(', ')}` };
}

export function rejectedBy(reviews: Review[]): CheckResult {
  const gists = reviews.map(({ role, findings }) => `${role} (${oneLine(findings ?? '', 160)})`);
  return {
    status: 'feedback',
    summary: `rejected by ${gists.join(', ')}`,
    feedback: reviews
      .map(({ role, findings }) => `The reviewer "${role}" has rejected your change:\n\n${findings}`)
      .join('\n\n'),
  };
}
