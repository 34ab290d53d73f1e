import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { appendFileSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import type * as acp from '@agentclientprotocol/sdk/unstable';
import { setAwakeTimeout } from '../../../platform/awake-clock.js';
import { aborted } from '../../../platform/daemon.js';
import { sha256 } from '../../../platform/hash.js';
import { endProcesses, endProcessesByEnv, identify } from '../../../platform/processes.js';
import { VERSION } from '../../../platform/version.js';
import { pause } from '../../../platform/waiting.js';
import { codeOf, HalError, messageOf } from '../../../protocol/errors.js';
import { oneLine, sentence } from '../../../protocol/text.js';
import { SESSION_MARKER } from '../port.js';
import { RAW_MESSAGE } from './dialects.js';
import { loadSdk, type Sdk } from './sdk.js';
import type { AcpSettings } from './settings.js';

const PROTOCOL_VERSION = 1;
const HARNESS_MARKER = 'HAL_ACP';

/** `npx` may have to fetch the agent first. */
const INITIALIZE_TIMEOUT_MS = 60_000;
/** Some agents print a banner, so one stray line proves nothing. */
const MAX_INVALID_LINES = 20;
const STDERR_FLUSH_MS = 200;
const MAX_LOG_BYTES = 5_000_000;

/** What the SDK replies to a line that is not JSON-RPC. */
const PARSE_ERROR_REPLY = /^\{"jsonrpc":"2.0","id":null,"error"/;

export interface AcpHandlers {
  onUpdate(notification: acp.SessionNotification): void;
  /** A notification that only a dialect can read. */
  onRawMessage(message: unknown): void;
  onPermission(
    request: acp.RequestPermissionRequest,
    signal: AbortSignal,
  ): Promise<acp.RequestPermissionResponse>;
  onQuestion(
    request: acp.CreateElicitationRequest,
    signal: AbortSignal,
  ): Promise<acp.CreateElicitationResponse>;
}

export interface ProcessOptions {
  /** Set in the environment of the process and its children, so that they can be found and ended. */
  sessionId: string;
  directory: string;
  variables: Record<string, string>;
}

/** Processes left by an earlier hal-agent have lost their pipes, and cannot be taken over. */
export async function endAllProcesses(settings: AcpSettings): Promise<void> {
  await endProcessesByEnv(HARNESS_MARKER, [markerOf(settings)]);
}

function markerOf({ folder }: AcpSettings): string {
  return sha256(folder, 16);
}

/** One process of an ACP agent. Each session has its own, to isolate its variables, tools and crashes. */
export class AcpProcess {
  /** Resolves with the reason, once the process and all its children have been ended. */
  readonly ended: Promise<HalError>;

  private readonly child: ChildProcessWithoutNullStreams;
  private readonly connection: acp.ClientConnection;
  private readonly failed = new AbortController();
  private firstOutput = '';
  private lastErrors = '';
  private invalidLines = 0;

  private constructor(
    sdk: Sdk,
    private readonly settings: AcpSettings,
    { sessionId, directory, variables }: ProcessOptions,
    handlers: AcpHandlers,
  ) {
    const [command = '', ...args] = settings.command;
    const marks = { [SESSION_MARKER]: sessionId, [HARNESS_MARKER]: markerOf(settings) };
    // Detached, so that Ctrl-C reaches only hal-agent, which then shuts it down.
    this.child = spawn(command, args, {
      cwd: directory,
      env: { ...settings.env, ...variables, ...marks },
      detached: true,
    });
    this.watchChild(command);
    const identity = this.child.pid === undefined ? undefined : identify(this.child.pid);

    const output = new WritableStream<Uint8Array>({ write: (bytes) => this.write(Buffer.from(bytes)) });
    this.connection = sdk
      .client({ name: 'hal-o-swarm' })
      .onNotification('session/update', ({ params }) => handlers.onUpdate(params))
      .onNotification(
        RAW_MESSAGE,
        (message: unknown) => message,
        ({ params }) => handlers.onRawMessage(params),
      )
      .onRequest('session/request_permission', ({ params, signal }) => handlers.onPermission(params, signal))
      .onRequest('elicitation/create', ({ params, signal }) => handlers.onQuestion(params, signal))
      .connect(sdk.ndJsonStream(output, Readable.toWeb(this.child.stdout)));
    void this.connection.closed
      .then(() => pause(2 * STDERR_FLUSH_MS))
      .then(() => this.fail('has closed its output, or sent an endless line'));

    this.ended = aborted(this.failed.signal).then(async () => {
      this.connection.close();
      this.child.stdin.destroy();
      this.child.stdout.destroy();
      // By pid too, as a wrapper such as `env -i` or `sudo` drops the marker variable.
      if (identity) await endProcesses([identity]);
      await endProcessesByEnv(SESSION_MARKER, [sessionId]);
      return HalError.from(this.failed.signal.reason);
    });
  }

  static async start(
    settings: AcpSettings,
    options: ProcessOptions,
    handlers: AcpHandlers,
  ): Promise<[AcpProcess, acp.InitializeResponse]> {
    mkdirSync(settings.folder, { recursive: true, mode: 0o700 });
    const process = new AcpProcess(await loadSdk(settings.folder), settings, options, handlers);
    try {
      return [process, await process.withTimeout(INITIALIZE_TIMEOUT_MS, () => process.initialize())];
    } catch (error) {
      throw await process.end(`refuses the greeting: ${messageOf(error)}`);
    }
  }

  get isAlive(): boolean {
    return !this.failed.signal.aborted;
  }

  /** If the process dies during the request, this throws the reason. */
  async call<Value>(request: (agent: acp.ClientContext) => Promise<Value>): Promise<Value> {
    try {
      return await request(this.connection.agent);
    } catch (error) {
      throw this.connection.signal.aborted ? await this.ended : error;
    }
  }

  async withTimeout<Value>(milliseconds: number, work: () => Promise<Value>): Promise<Value> {
    const cancelTimer = setAwakeTimeout(
      () => this.fail(`does not answer as an ACP agent${this.outputHint}`),
      milliseconds,
    );
    return work().finally(cancelTimer);
  }

  async end(why: string = 'was ended'): Promise<HalError> {
    this.fail(why);
    return this.ended;
  }

  private async initialize(): Promise<acp.InitializeResponse> {
    const handshake = await this.call((agent) =>
      agent.request('initialize', {
        protocolVersion: PROTOCOL_VERSION,
        clientInfo: { name: 'hal-o-swarm', version: VERSION },
        clientCapabilities: { session: { compaction: {} }, elicitation: { form: {} } },
      }),
    );
    if (handshake.protocolVersion === PROTOCOL_VERSION) return handshake;
    throw await this.end(
      `speaks version ${handshake.protocolVersion} of ACP, and Hal version ${PROTOCOL_VERSION}`,
    );
  }

  private watchChild(command: string): void {
    const { child } = this;
    child.on('error', (error) =>
      this.fail(`cannot start: ${codeOf(error) === 'ENOENT' ? `${command} is not there` : messageOf(error)}`),
    );
    child.on('exit', (status, signal) => {
      void pause(STDERR_FLUSH_MS).then(() => {
        const output = oneLine(this.lastErrors, 300);
        return this.fail(
          `has ended with ${signal ?? `status ${status}`}${output ? `: ${output}` : this.outputHint}`,
        );
      });
    });
    child.stdin.on('error', () => {});
    child.stdout.once('data', (bytes: Buffer) => (this.firstOutput = bytes.toString('utf8', 0, 200)));
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.lastErrors = (this.lastErrors + text).slice(-300);
      this.log(text);
    });
  }

  private write(bytes: Buffer): void {
    if (!PARSE_ERROR_REPLY.test(bytes.toString('utf8', 0, 50))) {
      this.invalidLines = 0;
      this.child.stdin.write(bytes);
    } else if (++this.invalidLines > MAX_INVALID_LINES) this.fail(`prints what is not ACP${this.outputHint}`);
  }

  private get outputHint(): string {
    return /^[^{]/.test(this.firstOutput) ? `. Its output begins: ${oneLine(this.firstOutput, 100)}` : '';
  }

  private log(text: string): void {
    const file = join(this.settings.folder, 'output.log');
    try {
      if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES)
        renameSync(file, `${file}.1`);
      appendFileSync(file, text, { mode: 0o600 });
    } catch {
      // A full disk is reported elsewhere.
    }
  }

  /** Only the first reason counts. */
  private fail(why: string): void {
    const { name } = this.settings;
    const hint = `Check \`harnesses.${name}\` in the agent's config, and harnesses/${name}/output.log in its data folder.`;
    this.failed.abort(new HalError('harness_failed', sentence(`${name} ${why}`), hint));
  }
}
