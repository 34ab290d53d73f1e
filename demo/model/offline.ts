import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Prices are US dollars per million tokens. */
const MODELS = {
  big: {
    name: 'Big',
    tool_call: true,
    cost: { input: 3, output: 15, cache_read: 0.3 },
    limit: { context: 200_000, output: 8000 },
  },
  tiny: {
    name: 'Tiny',
    tool_call: true,
    cost: { input: 1, output: 5, cache_read: 0.1 },
    limit: { context: 20_000, output: 2000 },
  },
};

const OPENCODE_CONFIG = {
  enabled_providers: ['scripted'],
  model: 'scripted/big',
  small_model: 'scripted/big',
  autoupdate: false,
  share: 'disabled',
  lsp: false,
  formatter: false,
  provider: {
    scripted: {
      name: 'Scripted model',
      npm: '@ai-sdk/openai-compatible',
      options: { baseURL: '{env:SCRIPTED_MODEL_URL}', apiKey: 'unused' },
      models: MODELS,
    },
  },
};

export interface OfflineOptions {
  home: string;
  modelUrl: string;
  /** Replaces top-level keys of opencode's config. */
  config?: Record<string, unknown>;
}

/** Prepares `home`, and gives the variables that keep opencode offline and inside it. The caller adds PATH. */
export function offlineEnv({ home, modelUrl, config }: OfflineOptions): Record<string, string> {
  skipPluginInstall(join(home, '.config', 'opencode'));

  return {
    HOME: home,
    XDG_CONFIG_HOME: join(home, '.config'),
    XDG_DATA_HOME: join(home, '.local', 'share'),
    XDG_STATE_HOME: join(home, '.local', 'state'),
    XDG_CACHE_HOME: join(home, '.cache'),
    SCRIPTED_MODEL_URL: modelUrl,
    OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...OPENCODE_CONFIG, ...config }),
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    OPENCODE_DISABLE_EXTERNAL_SKILLS: '1',
    OPENCODE_DISABLE_CLAUDE_CODE: '1',
    // For a project's own .opencode folder: the install there fails at once, without a request.
    npm_config_offline: 'true',
  };
}

/**
 * opencode installs its plugin package into each of its config folders, and no switch turns that off.
 * It skips a folder whose lock file names the package already.
 */
function skipPluginInstall(configFolder: string): void {
  mkdirSync(join(configFolder, 'node_modules'), { recursive: true });

  const lockFile = join(configFolder, 'package-lock.json');
  const lock = { packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } } };
  if (!existsSync(lockFile)) writeFileSync(lockFile, JSON.stringify(lock));
}
