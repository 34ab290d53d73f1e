import { EventEmitter } from 'node:events';
import { existsSync } from 'node:fs';
import type { Server } from 'node:net';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { execa } from 'execa';
import { findBubblewrap } from '../../platform/bubblewrap.js';
import { isExecutable, writeAtomically } from '../../platform/files.js';
import { sha256 } from '../../platform/hash.js';
import { KeyedMutex } from '../../platform/keyed-mutex.js';
import type { Logger } from '../../platform/log.js';
import { freePort } from '../../platform/ports.js';
import { pause } from '../../platform/waiting.js';
import { HalError } from '../../protocol/errors.js';
import { sandboxRefused } from '../../protocol/events/index.js';
import type { SandboxStatus } from '../../protocol/sandbox.js';
import { oneLine } from '../../protocol/text.js';
import type { EventSink } from '../link/index.js';
import { RecordFolder } from '../storage/record-folder.js';
import { NO_NAMESPACES, type SandboxBackend } from './backend.js';
import { Bubblewrap, closeNamespaces } from './bubblewrap.js';
import { branchOf } from './git-rules.js';
import { connectNetwork } from './network.js';
import { type Host, makeCaches } from './policy.js';
import { Sandbox, type SandboxDeps, SandboxRecord } from './sandbox.js';
import { SANDBOX_EXEC, Seatbelt } from './seatbelt.js';

/** sign-main.ts, as the build has bundled it. */
declare const SIGNER_GZIP: string;

const WATCH_MS = 250;

export type SandboxedRun = Pick<
  SandboxRecord,
  'runId' | 'project' | 'directory' | 'checkout' | 'readOnly' | 'settings' | 'gitConfig'
>;

export interface ExecutorDeps extends Pick<SandboxDeps, 'environmentOf'> {
  host: Omit<Host, 'replacesTmp'>;
  sink: EventSink;
}

/** The machine's way to sandbox, or why it has none. */
export async function findBackend(log: Logger): Promise<SandboxBackend | HalError> {
  if (process.platform === 'darwin' && isExecutable(SANDBOX_EXEC)) return new Seatbelt();
  return findBubblewrap((message) => log.info({ progress: true }, message)).then(
    (program) => new Bubblewrap(program),
    (error: unknown) => HalError.from(error),
  );
}

/** The one way in which a project's code is run on a node: it keeps a sandbox for each run that is to have one. */
export class Executor {
  readonly changes = new EventEmitter<{ changed: [] }>();
  readonly status: SandboxStatus;

  private readonly records: RecordFolder<SandboxRecord>;
  private readonly open = new Map<string, Sandbox>();
  /** By run, once this process has connected its network. */
  private readonly servers = new Map<string, Server[]>();
  private readonly mutex = new KeyedMutex();
  private readonly signer: string;
  private agentPort = 0;

  constructor(
    private readonly folder: string,
    private readonly backend: SandboxBackend | HalError,
    private readonly deps: ExecutorDeps,
  ) {
    const isMissing = backend instanceof HalError;
    this.status = isMissing
      ? { kind: null, problem: backend.explanation }
      : { kind: backend.kind, problem: null };
    this.records = new RecordFolder(folder, SandboxRecord);
    this.signer = join(folder, 'sign.mjs');
    if (isMissing) return;
    writeAtomically(this.signer, gunzipSync(Buffer.from(SIGNER_GZIP, 'base64')));
    for (const record of this.records.all()) this.open.set(record.runId, this.sandboxOf(record));
  }

  get all(): Sandbox[] {
    return [...this.open.values()];
  }

  of(runId: string | null): Sandbox | undefined {
    return this.open.get(runId ?? '');
  }

  /** Call once Hal's tools are served. */
  setAgentPort(port: number): void {
    this.agentPort = port;
  }

  /** Gives the run's sandbox, ready for a process, unless it is to have none. Throws if it is to have one and cannot. */
  async enter(run: SandboxedRun): Promise<Sandbox | undefined> {
    const { backend } = this;
    const { runId, settings, directory, readOnly } = run;
    if (!settings.enabled || (backend instanceof HalError && settings.isWaived)) return undefined;
    if (backend instanceof HalError) throw backend;

    return this.mutex.runExclusive(runId, async () => {
      const earlier = this.of(runId);
      const isSame = earlier?.record.directory === directory && earlier.record.readOnly === readOnly;
      if (earlier && !isSame) this.forget(earlier);
      const sandbox = earlier && isSame ? earlier : await this.create(run);
      await this.makeReady(sandbox, backend);
      return sandbox;
    });
  }

  /** Ends all of the run's processes, and deletes its temporary folder. */
  async close(runId: string): Promise<void> {
    await this.mutex.runExclusive(runId, async () => {
      const sandbox = this.of(runId);
      if (!sandbox) return;
      this.forget(sandbox);
      this.changes.emit('changed');
      const root = join(this.folder, runId);
      // Go, for one, leaves folders that are not writable.
      await execa('sh', ['-c', 'rm -rf "$0" || { chmod -R u+rwX "$0"; rm -rf "$0"; }', root], {
        reject: false,
      });
    });
  }

  /** Ends the processes that a run has left running. Its next one gets new namespaces. */
  endProcessesOf(runId: string): void {
    closeNamespaces(this.of(runId)?.record.namespaces ?? NO_NAMESPACES);
  }

  async watch(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      for (const sandbox of this.all) {
        sandbox.putBackUnmountable();
        sandbox.enforceMemoryLimit();
      }
      await pause(WATCH_MS, signal);
    }
  }

  /** One that no process has joined, for Hal's git in a directory where no run works now. */
  forIdleDirectory(run: Omit<SandboxedRun, 'runId' | 'readOnly' | 'gitConfig'>): Sandbox | undefined {
    if (this.backend instanceof HalError || !run.settings.enabled) return undefined;
    const blank = {
      readOnly: false,
      gitConfig: {},
      branch: null,
      unmountable: {},
      proxyPort: 1,
      namespaces: NO_NAMESPACES,
    };
    return this.sandboxOf({ ...run, ...blank, runId: 'idle' });
  }

  private async create(run: SandboxedRun): Promise<Sandbox> {
    for (const env of this.deps.host.environments) makeCaches(env);
    const proxyPort = run.settings.network === 'open' ? 0 : await freePort();
    const sandbox = this.sandboxOf({
      ...run,
      branch: branchOf(run.directory),
      unmountable: {},
      proxyPort,
      namespaces: NO_NAMESPACES,
    });
    // A reader can make no file.
    if (!run.readOnly) sandbox.noteUnmountable();
    return sandbox;
  }

  private async makeReady(sandbox: Sandbox, backend: SandboxBackend): Promise<void> {
    const { record } = sandbox;
    const [env = {}] = this.deps.host.environments;
    const { withheld } = sandbox.variableChanges;
    const holderEnv = Object.fromEntries(Object.entries(env).filter(([name]) => !withheld.includes(name)));
    const namespaces = await backend.openNamespaces(
      record.namespaces,
      record.settings.network === 'open',
      holderEnv,
    );
    const isNew = namespaces !== record.namespaces || !this.open.has(record.runId);
    record.namespaces = namespaces;
    this.open.set(record.runId, sandbox);
    if (isNew) this.records.put(record.runId, record);

    if (isNew) this.disconnect(record.runId);
    if (!this.servers.has(record.runId))
      this.servers.set(record.runId, await connectNetwork(sandbox, backend, this.agentPort));
    if (existsSync(record.directory)) sandbox.refresh();
    if (isNew) this.changes.emit('changed');
  }

  private forget(sandbox: Sandbox): void {
    const { runId, namespaces } = sandbox.record;
    closeNamespaces(namespaces);
    this.disconnect(runId);
    sandbox.putBackUnmountable();
    this.open.delete(runId);
    this.records.delete(runId);
  }

  private disconnect(runId: string): void {
    for (const server of this.servers.get(runId) ?? []) server.close();
    this.servers.delete(runId);
  }

  private sandboxOf(record: SandboxRecord): Sandbox {
    const { backend, deps, signer } = this;
    if (backend instanceof HalError) throw backend;
    return new Sandbox(record, join(this.folder, record.runId), {
      backend,
      signer,
      host: { ...deps.host, replacesTmp: backend.replacesTmp },
      environmentOf: deps.environmentOf,
      onRefused: ({ subject, setting }, { project, runId }) =>
        deps.sink.emit(
          sandboxRefused,
          { project, runId, key: `sandbox/${runId}/${sha256(subject, 16)}` },
          { subject: oneLine(subject, 500), setting },
        ),
    });
  }
}
