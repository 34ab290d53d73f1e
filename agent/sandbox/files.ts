/** In the environment of a run's processes, it names the folder of SANDBOX_FILES. */
export const SANDBOX_VARIABLE = 'HAL_SANDBOX';
/** A launcher makes this the PATH. */
export const HELD_PATH_VARIABLE = 'HAL_PATH';

/** A run's processes can read these, and not change them. */
export const SANDBOX_FILES = {
  /** A ToolPolicy, for the harness's file tools. */
  policy: 'policy.json',
  /** These two run their arguments in the sandbox. */
  command: 'command',
  helper: 'helper',
  signer: 'sign',
  /** Has the `pre-push` that Hal's push runs. */
  hooks: 'hooks',
  /** Programs for a harness's PATH. */
  shims: 'bin',
} as const;
