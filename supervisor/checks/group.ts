import type { Group } from '../core/index.js';
import type { RunServices } from '../runs/index.js';
import { AttemptTable } from './attempts.js';
import type { Check } from './check.js';
import { ResultQuestions } from './questions.js';
import { createReviews, type Reviews } from './review/reviews.js';
import { secretHandlers } from './secrets/commands.js';
import { KnownSecrets } from './secrets/table.js';
import { verifyCheck } from './verify.js';

export interface CheckServices extends RunServices {
  attempts: AttemptTable;
  secrets: KnownSecrets;
  resultQuestions: ResultQuestions;
  verify: Check;
  reviews: Reviews;
}

export function checksGroup(lower: RunServices): Group<CheckServices> {
  const { store, runs } = lower;
  const attempts = new AttemptTable(lower);
  const resultQuestions = new ResultQuestions(lower);
  const basics = { ...lower, attempts, secrets: new KnownSecrets(store, runs.configOf), resultQuestions };
  const [verify, reviews] = [verifyCheck(basics), createReviews(basics)];

  return {
    services: { ...basics, verify, reviews },
    capabilities: { verify, secrets: { commands: secretHandlers(basics) }, reviews, resultQuestions },
  };
}
