// A dynamic import of a CommonJS package has no named exports once it is bundled, and one of this file has.
export { Config, Help, settings } from '@oclif/core';
