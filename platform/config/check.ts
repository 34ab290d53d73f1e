import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { AgentConfig } from '../../protocol/config/agent.js';
import { SupervisorConfig } from '../../protocol/config/supervisor.js';
import { ManifestFile } from '../manifest/index.js';
import { expandPath } from '../paths.js';
import { loadAgentConfig } from './agent.js';
import { ConfigDocument } from './document.js';
import { type ConfigKind, findDefaultFile } from './search.js';
import { loadSupervisorConfig } from './supervisor.js';

type FileKind = ConfigKind | 'manifest';

/** Loads any kind of config file as its program would. Unlike the agent, it also rejects bad project directories. */
export async function checkConfigFile(given?: string): Promise<{ file: string; kind: FileKind }> {
  const file =
    given === undefined
      ? findDefaultFile(['supervisor', 'agent'], 'Name the file: `halctl config check FILE`.')
      : expandPath(given, process.cwd());

  const kind = detectKind(ConfigDocument.read(file));
  if (kind === 'agent') await loadAgentConfig(file);
  else if (kind === 'manifest') new ManifestFile(file).load();
  else checkManifest(loadSupervisorConfig(file).manifest);
  return { file, kind };
}

function checkManifest(path: string | null): void {
  if (path !== null && existsSync(path)) new ManifestFile(path).load();
}

/** Guesses the kind from which schema knows more of the file's keys. In a tie, the file's name decides. */
function detectKind({ file, values }: ConfigDocument): FileKind {
  if (!('server' in values) && ('version' in values || /manifest/i.test(basename(file)))) return 'manifest';

  const countKnown = (shape: object): number => Object.keys(values).filter((key) => key in shape).length;
  const agentLead = countKnown(AgentConfig.shape) - countKnown(SupervisorConfig.shape);

  if (agentLead !== 0) return agentLead > 0 ? 'agent' : 'supervisor';
  return /agent/i.test(basename(file)) ? 'agent' : 'supervisor';
}
