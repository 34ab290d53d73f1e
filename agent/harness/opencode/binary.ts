import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import satisfies from 'semver/functions/satisfies.js';
import * as z from 'zod';
import { timeoutSignal } from '../../../platform/awake-clock.js';
import { findOnPath, readRecord } from '../../../platform/files.js';
import { HalError } from '../../../protocol/errors.js';
import { oneLine } from '../../../protocol/text.js';
import { OPENCODE_V1 } from './v1/adapter.js';
import { OPENCODE_V2 } from './v2/adapter.js';
import type { VersionAdapter } from './version-adapter.js';

const ADAPTERS = [OPENCODE_V1, OPENCODE_V2];
const SUPPORTED = ADAPTERS.map(({ versions }) => versions).join(' or ');
const INSTALL = `Run \`npm install -g "opencode-ai@${OPENCODE_V1.versions}"\`, or name another in the agent's config.`;

const VERSION_TIMEOUT_MS = 30_000;

export interface Binary {
  command: string;
  version: string;
  adapter: VersionAdapter;
}

export function adapterFor(version: string): VersionAdapter | undefined {
  return ADAPTERS.find(({ versions }) => satisfies(version, versions));
}

/** The opencode that the config names, else the one on PATH if its version is supported, else the package's. */
export async function chooseOpencode(configured: string | null, env: NodeJS.ProcessEnv): Promise<Binary> {
  if (configured !== null) return inspectBinary(configured, env);

  const onPath = findOnPath('opencode', env.PATH);
  const packaged = packagedOpencode();
  if (onPath) return inspectBinary(onPath, env).catch((error: unknown) => packaged ?? Promise.reject(error));
  if (packaged) return packaged;
  throw new HalError('harness_failed', 'There is no opencode on PATH.', INSTALL);
}

async function inspectBinary(command: string, env: NodeJS.ProcessEnv): Promise<Binary> {
  const options = {
    env,
    extendEnv: false,
    reject: false,
    cancelSignal: timeoutSignal(VERSION_TIMEOUT_MS),
    stdin: 'ignore',
    maxBuffer: 10_000,
  } as const;
  const { stdout, stderr, failed, code } = await execa(command, ['--version'], options);
  if (code === 'ENOENT')
    throw new HalError(
      'harness_failed',
      `${command} is not there.`,
      "Correct its path in the agent's config.",
    );

  const version = failed ? undefined : /\d+\.\d+\.\d+/.exec(stdout)?.[0];
  if (version === undefined) {
    const output = oneLine(`${stdout} ${stderr}`, 200);
    throw new HalError(
      'harness_failed',
      `\`${command} --version\` gives no version${output && `, but: ${output}`}`,
      INSTALL,
    );
  }
  const adapter = adapterFor(version);
  if (!adapter)
    throw new HalError(
      'harness_failed',
      `${command} is version ${version}, and Hal knows ${SUPPORTED}.`,
      INSTALL,
    );
  return { command, version, adapter };
}

/** Absent where the agent was copied to a machine as a single file. */
function packagedOpencode(): Binary | undefined {
  try {
    const manifestFile = createRequire(import.meta.url).resolve('opencode-ai/package.json');
    const Manifest = z.object({ version: z.string(), bin: z.object({ opencode: z.string() }) });
    const manifest = readRecord(manifestFile, Manifest);
    const command = manifest && join(dirname(manifestFile), manifest.bin.opencode);
    return manifest && command ? { command, version: manifest.version, adapter: OPENCODE_V1 } : undefined;
  } catch {
    return undefined;
  }
}
