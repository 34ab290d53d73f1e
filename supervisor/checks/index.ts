// What a reported result has to pass: verify, the secrets scan and reviews.

export { AttemptTable, type ChecksSchema } from './attempts.js';
export type { Attempt, Check, CheckResult } from './check.js';
export { createChecks } from './checks.js';
export { type CheckServices, checksGroup } from './group.js';
export { secretsCheck } from './secrets/check.js';
export { commitVerifyFixes, describeVerify, runVerify } from './verify-jobs.js';
