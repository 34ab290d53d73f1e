import { accessSync, constants, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { z } from 'zod';
import type { CostConfig } from '../../protocol/config/cost.js';
import {
  LocalSupervisorConfig,
  SupervisorConfig,
  type TemporalConfig,
} from '../../protocol/config/supervisor.js';
import { expandPath } from '../paths.js';
import { ConfigDocument } from './document.js';
import { textAt } from './lookup.js';
import { badConfig, type KeyPath, type Problem, withoutConsequences } from './problems.js';
import { validate } from './validate.js';
import { expandVariables } from './variables.js';

const TLS_FILES = ['cert', 'key', 'ca'] as const;
const KEY_FILES = [
  ...TLS_FILES.map((key) => ['temporal', 'tls', key]),
  ['cost', 'providers', 'google', 'service_account_file'],
];

export function loadSupervisorConfig(file: string): SupervisorConfig {
  return load(SupervisorConfig, file);
}

/** For `halctl up`, which needs neither a file nor a token. */
export function loadLocalSupervisorConfig(file: string | undefined): LocalSupervisorConfig {
  return file === undefined
    ? LocalSupervisorConfig.parse({ manifest: null })
    : load(LocalSupervisorConfig, file);
}

function load<Config extends LocalSupervisorConfig>(schema: z.ZodType<Config>, file: string): Config {
  const document = ConfigDocument.read(file);
  const folder = dirname(file);

  // With an empty `server` in place of none, the problem is the token, whose message says how to make one.
  const expansion = expandVariables({ server: {}, ...document.values }, schema, isShellCommand);
  const { config, problems: invalid } = validate(schema, expansion.values);
  const unreadable = unreadableKeyFiles(expansion.values, folder);

  const problems = [document.problems, expansion.problems, invalid, unreadable].reduce(withoutConsequences);
  if (config === undefined || problems.length > 0) throw badConfig(document.describe(problems));

  return {
    ...config,
    data_dir: config.data_dir && expandPath(config.data_dir, folder),
    manifest: config.manifest && expandPath(config.manifest, folder),
    temporal: withAbsoluteTlsFiles(config.temporal, folder),
    cost: withAbsoluteKeyFile(config.cost, folder),
  };
}

/** The shell expands these itself, from the environment of the node. */
function isShellCommand([section, , key, , gateKey]: KeyPath): boolean {
  if (section !== 'projects') return false;
  return key === 'verify' || key === 'setup' || (key === 'gates' && gateKey === 'command');
}

function unreadableKeyFiles(values: unknown, folder: string): Problem[] {
  return KEY_FILES.flatMap((path) => {
    const written = textAt(values, path);
    if (written === undefined || isReadableFile(expandPath(written, folder))) return [];

    // People paste the key itself here, so only what looks like the name of a file is repeated.
    const complaint = /^.{1,200}\.\w+$/.test(written)
      ? `names ${expandPath(written, folder)}, which is not a file that this user can read`
      : 'must be the path of a file that this user can read';
    return [{ path, complaint }];
  });
}

function isReadableFile(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function withAbsoluteTlsFiles(temporal: TemporalConfig, folder: string): TemporalConfig {
  if (temporal.tls === null) return temporal;

  const tls = { ...temporal.tls };
  for (const key of TLS_FILES) {
    if (tls[key] !== undefined) tls[key] = expandPath(tls[key], folder);
  }
  return { ...temporal, tls };
}

function withAbsoluteKeyFile(cost: CostConfig, folder: string): CostConfig {
  const { google } = cost.providers;
  if (google === undefined) return cost;

  const service_account_file = expandPath(google.service_account_file, folder);
  return { ...cost, providers: { ...cost.providers, google: { ...google, service_account_file } } };
}
