import { findIfPresent, loadAgentConfig } from '../../platform/config/index.js';
import { expandPath, stateFolder } from '../../platform/paths.js';
import type { AgentConfig } from '../../protocol/config/agent.js';

/** Required keys that are not used here. Overriding them means that their environment variables need not be set. */
const PLACEHOLDERS = { supervisor_url: 'localhost', auth_token: 'unused' };

/** Loads the agent's config from the given path or a default location. `agent` is undefined if there is none. */
export async function findLocalAgent(
  path: string | undefined,
): Promise<{ agent: AgentConfig | undefined; dataFolder: string }> {
  const file = path === undefined ? findIfPresent(['agent.config.json']) : expandPath(path, process.cwd());
  const agent = file === undefined ? undefined : await loadAgentConfig(file, PLACEHOLDERS, { lenient: true });
  return { agent, dataFolder: agent?.data_dir ?? stateFolder('agent') };
}
