// Import this file dynamically, not @oclif/core: once bundled, a CommonJS package loses its named exports that way.
export { Config, Help, settings } from '@oclif/core';
