import type * as acp from '@agentclientprotocol/sdk/unstable';
import { HalError } from '../../../protocol/errors.js';
import { didYouMean } from '../../../protocol/text.js';
import type { ListedRate } from '../model-rates.js';
import { type BridgeCommand, MCP_SERVER } from './bridge/index.js';
import { type Dialect, dialectOf } from './dialects.js';
import { turnErrorOf } from './errors.js';
import { type AcpHandlers, AcpProcess } from './process.js';
import type { AcpSessionRecord } from './session-log-store.js';
import { selectOptionOf, type SessionOptions, valueOfModel } from './session-options.js';
import type { AcpSettings } from './settings.js';

/** Opening a session may install the user's plugins. */
export const OPEN_TIMEOUT_MS = 120_000;

const TOOL_NOTE = `The tools that Hal calls hal_report, hal_job and so on are those of the MCP server "${MCP_SERVER}".`;

/** Sends the ACP requests of one session to its process. */
export class AcpClient {
  readonly dialect: Dialect;
  sessionId = '';
  /** The instructions to send in a prompt, if the ACP agent accepts no system prompt. */
  instructions: string[] = [];

  private choices: SessionOptions = {};

  private constructor(
    readonly process: AcpProcess,
    private readonly handshake: acp.InitializeResponse,
    private readonly settings: AcpSettings,
  ) {
    this.dialect = dialectOf(handshake);
  }

  /** Resumes the session if the ACP agent can, and otherwise starts a new one. */
  static async open(
    settings: AcpSettings,
    record: AcpSessionRecord,
    bridge: BridgeCommand,
    handlers: AcpHandlers,
  ): Promise<AcpClient> {
    const client = new AcpClient(
      ...(await AcpProcess.start(settings, { ...record, sessionId: record.id }, handlers)),
      settings,
    );
    try {
      await client.process.withTimeout(OPEN_TIMEOUT_MS, () => client.openSession(record, bridge));
      return client;
    } catch (error) {
      await client.process.end();
      throw error;
    }
  }

  get model(): string {
    return this.hasOneProvider ? `${this.settings.name}/${this.currentModel}` : this.currentModel;
  }

  get listedRates(): ListedRate[] {
    const { descriptions = [] } = selectOptionOf(this.choices, 'model') ?? {};
    return descriptions.flatMap((description) => this.dialect.ratesIn(description));
  }

  get hasOneProvider(): boolean {
    return !this.currentModel.includes('/');
  }

  private get currentModel(): string {
    return selectOptionOf(this.choices, 'model')?.current ?? 'default';
  }

  async chooseModel(model: string | null): Promise<void> {
    if (model === null) return;
    const choice = selectOptionOf(this.choices, 'model');
    const value = valueOfModel(choice, model);
    if (choice && value !== undefined) return this.choose(choice, value);

    const known = choice?.values ?? [];
    const listing =
      known.length > 0 ? `It has ${known.slice(0, 20).join(', ')}.` : 'It lets no model be chosen.';
    throw new HalError(
      'unknown_model',
      `${this.settings.name} on this node has no model "${model}".`,
      didYouMean(model, known) ?? listing,
    );
  }

  async prompt(text: string): Promise<acp.PromptResponse> {
    const { sessionId } = this;
    return this.process.call((agent) =>
      agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] }),
    );
  }

  async cancel(): Promise<void> {
    const { sessionId } = this;
    await this.process.call((agent) => agent.notify('session/cancel', { sessionId })).catch(() => {});
  }

  private async openSession(record: AcpSessionRecord, bridge: BridgeCommand): Promise<void> {
    const [command, ...args] = bridge(
      this.dialect.capabilities.guardsTools ? 'tools' : 'authorize-and-tools',
    );
    const instructions = [...record.instructions, TOOL_NOTE];
    const takesInstructions = Boolean(this.handshake.agentCapabilities?.sessionCapabilities?.systemPrompt);
    this.instructions = takesInstructions ? [] : record.instructions;
    const request: acp.NewSessionRequest = {
      cwd: record.directory,
      mcpServers: [{ name: MCP_SERVER, command, args, env: [] }],
      ...(takesInstructions && {
        systemPrompt: { mode: 'append', content: [{ type: 'text', text: instructions.join('\n\n') }] },
      }),
      _meta: this.dialect.sessionMeta(record, bridge),
    };

    const opened =
      (await this.reopen(request, record.harnessSessionId)) ??
      (await this.process.call((agent) => agent.request('session/new', request)));
    this.sessionId = opened.sessionId;
    this.choices = opened;
    await this.chooseMode();
    await this.chooseModel(record.model);
  }

  private async reopen(
    request: acp.NewSessionRequest,
    sessionId: string | null,
  ): Promise<acp.NewSessionResponse | undefined> {
    const { loadSession, sessionCapabilities } = this.handshake.agentCapabilities ?? {};
    if (sessionId === null || !(loadSession || sessionCapabilities?.resume)) return undefined;
    const method = sessionCapabilities?.resume ? 'session/resume' : 'session/load';
    return this.process
      .call((agent) => agent.request(method, { ...request, sessionId }))
      .then(
        (choices) => ({ ...choices, sessionId }),
        // Signing in again fixes an auth error, so it must not discard the conversation.
        (error: unknown) => (turnErrorOf(error).cause === 'auth' ? Promise.reject(error) : undefined),
      );
  }

  private async chooseMode(): Promise<void> {
    const { name, mode } = this.settings;
    if (mode === null) return;
    const choice = selectOptionOf(this.choices, 'mode');
    if (choice?.values.includes(mode)) return this.choose(choice, mode);

    const known = choice?.values ?? this.choices.modes?.availableModes.map(({ id }) => id) ?? [];
    if (!known.includes(mode))
      throw new HalError(
        'harness_failed',
        `${name} has no mode "${mode}".`,
        `Correct harnesses.${name}.mode. It has: ${known.join(', ') || 'none'}.`,
      );
    await this.process.call((agent) =>
      agent.request('session/set_mode', { sessionId: this.sessionId, modeId: mode }),
    );
  }

  private async choose({ id, current }: { id: string; current: string }, value: string): Promise<void> {
    if (value === current) return;
    const { configOptions } = await this.process.call((agent) =>
      agent.request('session/set_config_option', { sessionId: this.sessionId, configId: id, value }),
    );
    this.choices = { ...this.choices, configOptions };
  }
}
