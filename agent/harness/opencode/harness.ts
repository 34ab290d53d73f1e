import type { Logger } from '../../../platform/log.js';
import { shellQuote } from '../../../platform/shell.js';
import { codeOf } from '../../../protocol/errors.js';
import type { HarnessCapabilities, HarnessInfo } from '../../../protocol/harnesses.js';
import type { Decision } from '../../../protocol/requests/index.js';
import type { TranscriptEntry } from '../../../protocol/turns.js';
import { AnchorFolder } from '../anchor-folder.js';
import { ModelRates } from '../model-rates.js';
import {
  type Harness,
  type HarnessAsk,
  type HarnessEvent,
  type ModelAvailability,
  type Prompt,
  SESSION_MARKER,
  type SessionAddress,
  type SessionEvent,
  type SessionSettings,
  type SessionState,
  type Todo,
} from '../port.js';
import { attachScriptOf, type OpencodeSettings } from './launch.js';
import { OpencodeServer } from './server.js';
import type { OpencodeConnection } from './version-adapter.js';
import { letCallsSettle } from './wind-down.js';

/** Hal's plugin provides all of these in both major versions. */
const CAPABILITIES: HarnessCapabilities = {
  guardsTools: true,
  budgetWithinTurn: true,
  promptWhileBusy: true,
  keepsAnchors: true,
};

/** Available without signing in. */
const KEYLESS_PROVIDER = 'opencode';

/** The harness port over `opencode serve`. Each start asks the binary for its version, so an upgrade needs no new config. */
export class OpencodeHarness implements Harness {
  readonly rates = new ModelRates();
  private readonly server: OpencodeServer;
  private readonly anchors: AnchorFolder;

  constructor(
    private readonly settings: OpencodeSettings,
    log: Logger,
  ) {
    this.server = new OpencodeServer(settings, log);
    this.anchors = new AnchorFolder(settings.folder);
  }

  get offer(): HarnessInfo {
    const { version, problem = null } = this.server;
    return { name: this.settings.name, version, problem, capabilities: CAPABILITIES };
  }

  get sessionMarker(): string {
    return this.server.adapter?.sessionMarker ?? SESSION_MARKER;
  }

  async prepare(): Promise<void> {
    await this.server.checkPort();
  }

  prune(): void {
    this.server.trimOutput();
  }

  async run(listener: (event: HarnessEvent) => void, signal: AbortSignal): Promise<void> {
    await this.server.keepRunning(
      {
        onAttached: ({ connection }) => void connection.follow(listener),
        onHealth: () => listener({ kind: 'health' }),
      },
      signal,
    );
  }

  async create(key: string, settings: SessionSettings): Promise<string> {
    return (await this.connection()).create(key, settings);
  }

  async prompt(key: string, session: SessionAddress, prompt: Prompt): Promise<void> {
    await (await this.connection()).prompt(key, session, prompt);
  }

  anchor({ id }: SessionAddress, anchors: string): void {
    this.anchors.put(id, anchors);
  }

  close({ id }: SessionAddress): void {
    this.anchors.of(id).remove();
  }

  async interrupt(session: SessionAddress, descendants: string[]): Promise<void> {
    const { connection, process } = await this.server.attached();
    await letCallsSettle(
      () => connection.windDown(session, descendants),
      async () => connection.endCommands?.([session.id, ...descendants]),
    );
    try {
      await connection.interrupt(session);
    } catch (error) {
      if (codeOf(error) !== 'harness_restarting') throw error;
      await process.replace();
    }
  }

  async inspect(session: SessionAddress, promptKeys: string[]): Promise<SessionState> {
    return (await this.connection()).inspect(session, promptKeys);
  }

  async history(session: SessionAddress): Promise<SessionEvent[]> {
    return (await this.connection()).history(session);
  }

  async asks(session: SessionAddress): Promise<HarnessAsk[]> {
    return (await this.connection()).asks(session);
  }

  async answer(session: SessionAddress, askId: string, decision: Decision): Promise<void> {
    await (await this.connection()).answer(session, askId, decision);
  }

  async listUserSessions(since: number): ReturnType<Harness['listUserSessions']> {
    return (await this.connection()).listUserSessions(since);
  }

  attachCommand({ id, directory }: SessionAddress): string {
    return [attachScriptOf(this.settings), directory, id].map(shellQuote).join(' ');
  }

  async release(directory: string): Promise<void> {
    await this.connection()
      .then((connection) => connection.release(directory))
      .catch(() => {});
  }

  async checkModels(directory: string, wanted: string[]): Promise<ModelAvailability> {
    const offered = await (await this.connection()).models(directory);
    const providers = new Set(offered.map((model) => model.replace(/\/.*/s, '')));
    providers.delete(KEYLESS_PROVIDER);
    return { providers: [...providers], missingModels: wanted.filter((model) => !offered.includes(model)) };
  }

  async parentOf(sessionId: string): Promise<string | null> {
    return (await this.connection()).parentOf(sessionId);
  }

  async transcript(session: SessionAddress): Promise<TranscriptEntry[]> {
    return (await this.connection()).transcript(session);
  }

  async todos(session: SessionAddress): Promise<Todo[]> {
    return (await this.connection()).todos(session);
  }

  private async connection(): Promise<OpencodeConnection> {
    return (await this.server.attached()).connection;
  }
}
