export { Builds, ownBuild } from './builds.js';
export { upgradeHandler } from './handler.js';
export { EXIT_TO_RESTART, launch } from './launcher.js';
