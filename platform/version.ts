import manifest from '../package.json' with { type: 'json' };

export const VERSION: string = manifest.version;

/** The opencode that this version is tested with. */
export const OPENCODE_VERSION: string = manifest.dependencies['opencode-ai'];
