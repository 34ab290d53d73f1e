// What a reported result has to pass: verify, the secrets scan and reviews.

export { AttemptTable } from './attempts.js';
export { createChecks } from './checks.js';
export { type CheckServices, checksGroup } from './group.js';
export { ReviewTable } from './review/table.js';
export { secretsCheck } from './secrets/check.js';
export { KnownSecrets } from './secrets/table.js';
export { commitVerifyFixes, startVerifyJob, verifyJobOf } from './verify-jobs.js';
