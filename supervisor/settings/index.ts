export { CONFIG_ALERT, createReload, reloadOnHangUp } from './reload.js';
export { Settings } from './settings.js';
export { type ConfiguredTeam, Teams } from './teams.js';
