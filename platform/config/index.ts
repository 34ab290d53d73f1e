// The agent imports agent.js and search.js directly, which keeps Handlebars out of its bundle.
export { type AgentOverrides, loadAgentConfig } from './agent.js';
export { checkConfigFile } from './check.js';
export { type ConfigKind, findConfigFile, findIfPresent } from './search.js';
export { loadDataFolder, loadLocalSupervisorConfig, loadSupervisorConfig } from './supervisor.js';
