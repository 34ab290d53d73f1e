import { basename } from 'node:path';
import { AgentConfig } from '../../protocol/config/agent.js';
import { SupervisorConfig } from '../../protocol/config/supervisor.js';
import { expandPath } from '../paths.js';
import { loadAgentConfig } from './agent.js';
import { ConfigDocument } from './document.js';
import { type ConfigKind, findDefaultFile } from './search.js';
import { loadSupervisorConfig } from './supervisor.js';

/** Loads a config file of either kind as its program would, and throws what that program would. */
export async function checkConfigFile(given?: string): Promise<{ file: string; kind: ConfigKind }> {
  const file =
    given === undefined
      ? findDefaultFile(['supervisor', 'agent'], 'Name the file: `halctl config check FILE`.')
      : expandPath(given, process.cwd());

  const kind = kindOf(ConfigDocument.read(file));
  if (kind === 'agent') await loadAgentConfig(file);
  else loadSupervisorConfig(file);
  return { file, kind };
}

/** The kind that knows more of the file's keys. In a tie, the file's name decides. */
function kindOf({ file, values }: ConfigDocument): ConfigKind {
  const countKnown = (shape: object): number => Object.keys(values).filter((key) => key in shape).length;
  const agentLead = countKnown(AgentConfig.shape) - countKnown(SupervisorConfig.shape);

  if (agentLead !== 0) return agentLead > 0 ? 'agent' : 'supervisor';
  return /agent/i.test(basename(file)) ? 'agent' : 'supervisor';
}
