import { AgentConfig } from '../../protocol/config/agent.js';
import { DEFAULT_INTERVENTION } from '../../protocol/config/intervention.js';
import { SupervisorConfig } from '../../protocol/config/supervisor.js';
import { Manifest } from '../../protocol/environment/manifest.js';

/** The files that people write. `fallbacks` are the defaults that apply only after a file has been read. */
export const CONFIG_FILES = [
  {
    name: 'supervisor.config',
    title: 'Supervisor',
    schema: SupervisorConfig,
    fallbacks: { auto_intervention: DEFAULT_INTERVENTION },
    readsVariables: true,
  },
  { name: 'agent.config', title: 'Agent', schema: AgentConfig, fallbacks: {}, readsVariables: true },
  { name: 'env-manifest', title: 'Manifest', schema: Manifest, fallbacks: {}, readsVariables: false },
];
