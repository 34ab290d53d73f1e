import { dirname } from 'node:path';
import * as z from 'zod';
import type { CostConfig } from '../../protocol/config/cost.js';
import { LocalSupervisorConfig, SupervisorConfig } from '../../protocol/config/supervisor.js';
import { expandPath } from '../paths.js';
import { ConfigDocument } from './document.js';
import { checkFilesReadable, checkServerTls } from './key-files.js';
import { badConfig, type KeyPath, mergeProblems } from './problems.js';
import { validate } from './validate.js';
import { expandVariables } from './variables.js';

const TLS_FILES = ['cert', 'key', 'ca'] as const;
const KEY_FILES = [
  ...TLS_FILES.flatMap((key) => [
    ['server', 'tls', key],
    ['temporal', 'tls', key],
  ]),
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

/** Reads only `data_dir`, so that a restore works without the environment variables that the rest of the file needs. */
export function loadDataFolder(file: string): string | null {
  const { shape } = LocalSupervisorConfig;
  const others = Object.fromEntries(Object.keys(shape).map((key) => [key, z.unknown().optional()]));
  const schema = z.strictObject({ ...others, data_dir: shape.data_dir });

  const document = ConfigDocument.read(file);
  const expansion = expandVariables(
    document.valuesOrThrow(),
    schema,
    ([key = 'data_dir']) => key !== 'data_dir',
  );
  const { config, problems: invalid } = validate(schema, expansion.values);
  const problems = mergeProblems(expansion.problems, invalid);
  if (config === undefined || problems.length > 0) throw badConfig(document.describe(problems));
  return config.data_dir && expandPath(config.data_dir, dirname(file));
}

function load<Config extends LocalSupervisorConfig>(schema: z.ZodType<Config>, file: string): Config {
  const document = ConfigDocument.read(file);
  const folder = dirname(file);

  // Defaulting `server` to {} makes the error name the missing token, whose message says how to make one.
  const expansion = expandVariables({ server: {}, ...document.values }, schema, isShellCommand);
  const { config, problems: invalid } = validate(schema, expansion.values);
  const unreadable = checkFilesReadable(KEY_FILES, expansion.values, folder);
  const unusable = checkServerTls(expansion.values, folder);

  const problems = [document.problems, expansion.problems, invalid, unreadable, unusable].reduce(
    mergeProblems,
  );
  if (config === undefined || problems.length > 0) throw badConfig(document.describe(problems));

  return {
    ...config,
    data_dir: config.data_dir && expandPath(config.data_dir, folder),
    manifest: config.manifest && expandPath(config.manifest, folder),
    server: { ...config.server, tls: withAbsoluteFiles(config.server.tls, folder) },
    temporal: { ...config.temporal, tls: withAbsoluteFiles(config.temporal.tls, folder) },
    cost: withAbsoluteKeyFile(config.cost, folder),
  };
}

/** `${NAME}` in these keys is left for the shell on the node to expand. */
function isShellCommand([section, , key, , gateKey]: KeyPath): boolean {
  if (section !== 'projects') return false;
  return key === 'verify' || key === 'setup' || (key === 'gates' && gateKey === 'command');
}

function withAbsoluteFiles<Tls extends { cert?: string; key?: string; ca?: string }>(
  tls: Tls | null,
  folder: string,
): Tls | null {
  const files = TLS_FILES.flatMap((key) =>
    tls?.[key] === undefined ? [] : [[key, expandPath(tls[key], folder)]],
  );
  return tls && { ...tls, ...Object.fromEntries(files) };
}

function withAbsoluteKeyFile(cost: CostConfig, folder: string): CostConfig {
  const { google } = cost.providers;
  if (google === undefined) return cost;

  const service_account_file = expandPath(google.service_account_file, folder);
  return { ...cost, providers: { ...cost.providers, google: { ...google, service_account_file } } };
}
