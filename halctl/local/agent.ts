import { findIfPresent, loadAgentConfig } from '../../platform/config/index.js';
import { expandPath, stateFolder } from '../../platform/paths.js';
import type { AgentConfig } from '../../protocol/config/agent.js';

/** Nothing is dialled, so the agent's file need not give these, nor their variables be set. */
const UNUSED = { supervisor_url: 'localhost', auth_token: 'unused' };

/** This machine's agent, by the config that is named or lies in the usual places. It may have none. */
export async function findLocalAgent(
  named: string | undefined,
): Promise<{ agent: AgentConfig | undefined; dataFolder: string }> {
  const file = named === undefined ? findIfPresent(['agent.config.json']) : expandPath(named, process.cwd());
  const agent = file === undefined ? undefined : await loadAgentConfig(file, UNUSED, { lenient: true });
  return { agent, dataFolder: agent?.data_dir ?? stateFolder('agent') };
}
