import { randomUUID } from 'node:crypto';
import { Semaphore } from 'async-mutex';
import { execa, type Result } from 'execa';
import { findOnPath } from '../../../platform/files.js';
import { endProcessesByEnv, identify } from '../../../platform/processes.js';
import { withTimeLimit } from '../../../platform/waiting.js';

const TIME_LIMIT_MS = 15_000;
const MAX_OUTPUT_BYTES = 4_000_000;
const MARKER = 'HAL_PROBE';

const NO_DOWNLOADS = {
  LC_ALL: 'C',
  RUSTUP_AUTO_INSTALL: '0',
  GOTOOLCHAIN: 'local',
  COREPACK_ENABLE_NETWORK: '0',
};

/** A dozen JVMs at once would all time out. */
const concurrency = new Semaphore(4);

/** What a shell or the loader exits with if a program cannot start, or dies of SIGILL, SIGABRT or SIGSEGV. */
const CANNOT_RUN = [126, 127, 132, 134, 139];

export interface ProbeResult {
  /** `failed`: it ran, and may only have rejected the arguments. `broken`: it could not run. `late`: it timed out. */
  outcome: 'ok' | 'failed' | 'broken' | 'late';
  /** stdout and stderr. */
  output: string;
}

function resultOf(
  result: Pick<Result, 'failed' | 'exitCode' | 'signal' | 'code' | 'isMaxBuffer'> & { all?: string },
): ProbeResult {
  const { failed, exitCode, signal, code, isMaxBuffer, all = '' } = result;
  if (!failed) return { outcome: 'ok', output: all };
  if (isMaxBuffer || (exitCode !== undefined && !CANNOT_RUN.includes(exitCode)))
    return { outcome: 'failed', output: all };
  return { outcome: 'broken', output: all || (signal ?? code ?? `status ${exitCode}`) };
}

/** Runs probes such as `java -version` with a project's environment, and with no shell. */
export class Prober {
  constructor(
    readonly env: NodeJS.ProcessEnv,
    /** Version managers pick a version by the working directory. */
    private readonly folder: string,
    readonly timeLimitMs: number = TIME_LIMIT_MS,
  ) {}

  find(program: string): string | undefined {
    return findOnPath(program, this.env.PATH ?? '');
  }

  async run(program: string, args: string[], folder: string = this.folder): Promise<ProbeResult> {
    return concurrency.runExclusive(async () => {
      const marker = randomUUID();
      const running = execa(program, args, {
        cwd: folder,
        env: { ...this.env, ...NO_DOWNLOADS, [MARKER]: marker },
        extendEnv: false,
        stdin: 'ignore',
        all: true,
        maxBuffer: MAX_OUTPUT_BYTES,
        reject: false,
      });
      const leader = running.pid === undefined ? undefined : identify(running.pid);
      try {
        return resultOf(await withTimeLimit(running, this.timeLimitMs, () => new Error('late')));
      } catch {
        await endProcessesByEnv(MARKER, [marker], leader);
        return { outcome: 'late', output: '' };
      }
    });
  }

  /** The output of a program on PATH, or undefined if it is absent or fails. */
  async outputOf(program: string, args: string[]): Promise<string | undefined> {
    const path = this.find(program);
    const result = path === undefined ? undefined : await this.run(path, args);
    return result?.outcome === 'ok' ? result.output : undefined;
  }
}
