export * from './authorship.js';
export * from './changed-files.js';
export * from './diff.js';
export * from './file-versions.js';
export * from './git.js';
export * from './ignored.js';
export * from './preconditions.js';
export * from './scratch-index.js';
export * from './workspace.js';
export {
  type ConfinedCheckout,
  confineCheckouts,
  gitInvocation,
  mayFollow,
  safeGitVariables,
  sandboxPrefixAt,
} from './confinement.js';
