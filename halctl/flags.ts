import * as Flags from '@oclif/core/flags';

const helpGroup = 'GLOBAL';

/** Every command takes these, so that a script can add them to any command line. */
export const GLOBAL_FLAGS = {
  json: Flags.boolean({ helpGroup, description: 'Print the result as JSON, and nothing else' }),
  url: Flags.string({
    helpGroup,
    description: "The supervisor's address; else HAL_URL, else the saved login",
  }),
  token: Flags.string({ helpGroup, description: 'Its token; else HAL_TOKEN, else the saved login' }),
};

/** For commands that call no supervisor: --url and --token are accepted, but hidden from the help. */
export const OFFLINE_FLAGS = {
  json: GLOBAL_FLAGS.json,
  url: Flags.string({ hidden: true }),
  token: Flags.string({ hidden: true }),
};
