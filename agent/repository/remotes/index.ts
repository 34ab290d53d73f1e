export {
  PERSONAL_COMMITS_FILE,
  type PersonalCommits,
  personalPathsIn,
  readPersonalCommits,
  recordPersonalCommits,
} from './personal-commits.js';
export { guardPush, hasSecretName } from './push-guard.js';
export {
  fetchCommit,
  fetchedCommits,
  gitErrorText,
  isUnpushed,
  NETWORK_OPTIONS,
  push,
  remoteUrlOf,
} from './remote.js';
