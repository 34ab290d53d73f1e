import { mkdirSync, rmSync } from 'node:fs';
import * as z from 'zod';
import { writeDurably } from '../../../platform/files.js';
import type { Logger } from '../../../platform/log.js';
import { shellQuote } from '../../../platform/shell.js';
import { pollFor } from '../../../platform/waiting.js';
import { codeOf, HalError } from '../../../protocol/errors.js';
import type { Decision } from '../../../protocol/requests.js';
import type { TranscriptEntry } from '../../../protocol/turns.js';
import type {
  Fact,
  Harness,
  HarnessAsk,
  HarnessEvent,
  Inspection,
  SessionAddress,
  SessionSettings,
  Todo,
} from '../port.js';
import { OpencodeApi } from './api.js';
import { answerAsk, readAsks } from './asks.js';
import { requireNameable } from './directory.js';
import { followFrames, translateFrame } from './events.js';
import { anchorFolderOf, attachScriptOf, type OpencodeSettings } from './launch.js';
import { SessionInfo } from './messages.js';
import { Models, requireModel, splitModel } from './models.js';
import { AnchorFiles } from './plugin/anchors.js';
import { idFromKey, isBusy, readHistory, readInspection, storedAt } from './reading.js';
import { OpencodeServer } from './server.js';
import { readTodos, readTranscript } from './transcript.js';

const STORE_TIMEOUT_MS = 60_000;
const ABORT_TIMEOUT_MS = 15_000;
const STIR_TIMEOUT_MS = 10_000;

/** The harness port over opencode 1.x. */
export class OpencodeHarness implements Harness {
  readonly capabilities = { promptWhileBusy: true };

  private readonly server: OpencodeServer;
  private readonly catalogue = new Models();
  /** Sessions that were prompted, and have shown no sign of it yet. */
  private readonly awaitingStir = new Set<string>();

  constructor(
    private readonly settings: OpencodeSettings,
    log: Logger,
  ) {
    this.server = new OpencodeServer(settings, log);
  }

  get problem(): string | undefined {
    return this.server.problem;
  }

  /** Refuses settings that cannot work, so that the agent says so at its start. */
  async checkSettings(): Promise<void> {
    await this.server.checkPort();
  }

  async run(listener: (event: HarnessEvent) => void, signal: AbortSignal): Promise<void> {
    const onFrame = (frame: unknown): void => {
      for (const event of translateFrame(frame, this.catalogue.contextLimitOf)) {
        const isStir = event.kind === 'failure' || (event.kind === 'status' && event.busy);
        if (isStir) this.awaitingStir.delete(event.sessionId);
        listener(event);
      }
    };
    await this.server.keepRunning(
      {
        onAttached: (attachment) => void followFrames(attachment, onFrame),
        onHealth: () => listener({ kind: 'health' }),
      },
      signal,
    );
  }

  async create(key: string, { directory, title, model, withheld }: SessionSettings): Promise<string> {
    const permission = withheld.map((tool) => ({ permission: tool, pattern: '*', action: 'deny' as const }));
    requireNameable(directory);
    const api = await this.api();
    await requireModel(model, this.catalogue, api, directory);
    await requirePlugin(api, directory);

    const sessions = await api.read(z.array(SessionInfo), (client, options) =>
      client.session.list({ directory, roots: true }, options),
    );
    const session =
      sessions.find(({ metadata }) => metadata?.halKey === key) ??
      (await api.read(SessionInfo, (client, options) =>
        client.session.create({ directory, title, permission, metadata: { halKey: key } }, options),
      ));
    return session.id;
  }

  async prompt(
    key: string,
    session: SessionAddress,
    prompt: { text: string; model: string | null },
  ): Promise<void> {
    const api = await this.api();
    const messageID = idFromKey('msg', key);
    const request = {
      sessionID: session.id,
      directory: session.directory,
      messageID,
      model: prompt.model === null ? undefined : splitModel(prompt.model),
      parts: [{ id: idFromKey('prt', key), type: 'text' as const, text: prompt.text }],
    };

    this.awaitingStir.add(session.id);
    await api.read(z.unknown(), (client, options) => client.session.promptAsync(request, options));

    // opencode answers before it stores the prompt, and an abort does nothing until the turn has begun.
    if (!(await pollFor(() => storedAt(api, session, messageID), { timeoutMs: STORE_TIMEOUT_MS }))) {
      throw new HalError('harness_failed', 'opencode accepted a prompt, but did not store it.');
    }
    await pollFor(() => !this.awaitingStir.has(session.id) || isBusy(api, session), {
      timeoutMs: STIR_TIMEOUT_MS,
    });
    this.awaitingStir.delete(session.id);
  }

  anchor({ id }: SessionAddress, anchors: string | null): void {
    const folder = anchorFolderOf(this.settings);
    const { latest, inForce } = new AnchorFiles(folder, id);
    if (anchors === null) return [latest, inForce].forEach((file) => rmSync(file, { force: true }));
    mkdirSync(folder, { recursive: true });
    writeDurably(latest, anchors);
  }

  async interrupt({ id, directory }: SessionAddress): Promise<void> {
    const attachment = await this.server.attached();
    try {
      await new OpencodeApi(attachment, ABORT_TIMEOUT_MS).readIfPresent(z.unknown(), (client, options) =>
        client.session.abort({ sessionID: id, directory }, options),
      );
    } catch (error) {
      if (codeOf(error) !== 'harness_restarting') throw error;
      await attachment.replace();
    }
  }

  async inspect(session: SessionAddress, promptKeys: string[]): Promise<Inspection> {
    return readInspection(await this.api(), session, promptKeys, this.catalogue.contextLimitOf);
  }

  async history(session: SessionAddress): Promise<Fact[]> {
    const api = await this.api();
    await this.catalogue.learn(api, session.directory);
    return readHistory(api, session, this.catalogue.contextLimitOf);
  }

  async asks({ directory }: SessionAddress): Promise<HarnessAsk[]> {
    return readAsks(await this.api(), directory);
  }

  async answer({ directory }: SessionAddress, askId: string, decision: Decision): Promise<void> {
    await answerAsk(await this.api(), directory, askId, decision);
  }

  async sessionsOfPeople(start: number): ReturnType<Harness['sessionsOfPeople']> {
    const api = await this.api();
    const Listed = SessionInfo.extend({
      directory: z.string(),
      title: z.string(),
      time: z.object({ updated: z.number() }),
    });
    const sessions = await api.read(z.array(Listed), (client, options) =>
      client.experimental.session.list({ roots: true, start }, options),
    );
    return sessions
      .filter(({ metadata }) => !metadata?.halKey)
      .map(({ id, directory, title, time }) => ({ id, directory, title, updatedAt: time.updated }));
  }

  attachCommand({ id, directory }: SessionAddress): string {
    return [attachScriptOf(this.settings), '--dir', directory, '--session', id].map(shellQuote).join(' ');
  }

  async release(directory: string): Promise<void> {
    await this.api()
      .then((api) =>
        api.read(z.unknown(), (client, options) => client.instance.dispose({ directory }, options)),
      )
      .catch(() => {});
  }

  async models(directory: string): Promise<string[]> {
    return this.catalogue.learn(await this.api(), directory);
  }

  async parentOf(sessionID: string): Promise<string | null> {
    const api = await this.api();
    const session = await api.readIfPresent(SessionInfo, (client, options) =>
      client.session.get({ sessionID }, options),
    );
    return session?.parentID ?? null;
  }

  async transcript(session: SessionAddress): Promise<TranscriptEntry[]> {
    return readTranscript(await this.api(), session);
  }

  async todos(session: SessionAddress): Promise<Todo[]> {
    return readTodos(await this.api(), session);
  }

  private async api(): Promise<OpencodeApi> {
    return new OpencodeApi(await this.server.attached());
  }
}

/** opencode carries on without a plugin that fails to load, and a project's permissions would then not bind. */
async function requirePlugin(api: OpencodeApi, directory: string): Promise<void> {
  const tools = await api.read(z.array(z.string()), (client, options) =>
    client.tool.ids({ directory }, options),
  );
  if (!tools.includes('hal_report'))
    throw new HalError('harness_failed', "opencode has not loaded Hal's plugin.");
}
