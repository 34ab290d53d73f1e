import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import coerce from 'semver/functions/coerce.js';
import satisfies from 'semver/functions/satisfies.js';
import * as z from 'zod';
import { findOnPath, readRecord } from '../../../platform/files.js';
import { HalError } from '../../../protocol/errors.js';

export const SUPPORTED_VERSIONS = '^1.19.0';

const VERSION_TIMEOUT_MS = 30_000;

/** The opencode that the config names, else the one on PATH if its version is supported, else the package's. */
export async function chooseOpencode(configured: string | null, env: NodeJS.ProcessEnv): Promise<string> {
  if (configured !== null) return configured;

  const onPath = findOnPath('opencode', env.PATH);
  if (onPath && (await isSupported(onPath, env))) return onPath;

  const packaged = packagedOpencode();
  if (packaged) return packaged;
  throw new HalError(
    'harness_failed',
    `There is no opencode ${SUPPORTED_VERSIONS} on PATH.`,
    `Run \`npm install -g "opencode-ai@${SUPPORTED_VERSIONS}"\`, or set opencode_bin.`,
  );
}

async function isSupported(binary: string, env: NodeJS.ProcessEnv): Promise<boolean> {
  const options = { env, extendEnv: false, reject: false, timeout: VERSION_TIMEOUT_MS };
  const { stdout, failed } = await execa(binary, ['--version'], options);
  const version = failed ? null : coerce(stdout);
  return version !== null && satisfies(version, SUPPORTED_VERSIONS);
}

/** Absent where the agent was copied to a machine as a single file. */
function packagedOpencode(): string | undefined {
  try {
    const manifestFile = createRequire(import.meta.url).resolve('opencode-ai/package.json');
    const manifest = readRecord(manifestFile, z.object({ bin: z.object({ opencode: z.string() }) }));
    return manifest && join(dirname(manifestFile), manifest.bin.opencode);
  } catch {
    return undefined;
  }
}
