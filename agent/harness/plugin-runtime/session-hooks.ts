// Runs inside a harness, or beside it. The build turns each program that uses it into text in the agent's one file.

import type { ToolEndpoint } from '../../../protocol/tool-calls.js';
import type { ToolOffer } from '../../../protocol/tools.js';
import { callAgent, readEndpoint, tryAgent } from './agent-client.js';
import { AnchorFiles } from './anchors.js';
import { projectInstructions } from './instructions.js';
import { kindOf, toolUseOf } from './tool-use.js';

/** Enough to work through a restart of the agent. After these, a session waits for it. */
const MAX_CALLS_WITHOUT_AGENT = 2;

/** A session needs these to end its run. */
const ALWAYS_ALLOWED = ['hal_report', 'hal_decide', 'hal_verdict'];

export type Args = Record<string, unknown>;

export interface HookOptions {
  harness: string;
  endpointFile: string;
  anchorFolder: string;
  tools: ToolOffer[];
}

export interface Caller {
  sessionId: string;
  callId: string;
}

/** What Hal needs done in each session of a directory, whichever harness it is in. */
export class SessionHooks {
  private readonly callsWithoutAgent = new Map<string, number>();

  constructor(
    private readonly options: HookOptions,
    private readonly directory: string,
  ) {}

  /** Undefined where no run is at work. */
  get policy(): ToolEndpoint['directories'][string] | undefined {
    return readEndpoint(this.options.endpointFile).directories[this.directory];
  }

  variablesOf(sessionId: string): Record<string, string> | undefined {
    return readEndpoint(this.options.endpointFile).variables?.[sessionId] ?? this.policy?.variables;
  }

  async callTool(tool: string, args: Args, caller: Caller): Promise<string> {
    const { endpointFile, harness } = this.options;
    return callAgent(endpointFile, { kind: 'tool', tool, args, harness, ...caller });
  }

  /** Throws if the call may not be made. */
  async authorize(tool: string, args: Args, caller: Caller): Promise<void> {
    const { policy } = this;
    if (ALWAYS_ALLOWED.includes(kindOf(tool)) || !policy) return;
    const { endpointFile, harness } = this.options;
    // With no rules to keep, a call need not wait for an agent that is away.
    await (policy.guarded ? callAgent : tryAgent)(endpointFile, {
      kind: 'clear',
      use: toolUseOf(tool, args, this.directory),
      harness,
      ...caller,
    });
  }

  /** Throws with a better reason than the harness's, if there is one. */
  async explainMissingTool(tool: string, caller: Caller): Promise<void> {
    const { endpointFile, harness } = this.options;
    if (this.policy?.guarded)
      await callAgent(endpointFile, { kind: 'missing', tool: kindOf(tool), harness, ...caller });
  }

  /** Before each model call, a subagent's and a compaction's too. That is what makes a limit hold inside a turn. */
  async admitModelCall(sessionId: string): Promise<void> {
    const { endpointFile, harness } = this.options;
    const call = { kind: 'spend', harness, sessionId, callId: '' } as const;
    // Even with no run here: a plugin may prompt a session that has ended. A person's own never waits for the agent.
    if (!this.policy) {
      await tryAgent(endpointFile, call);
      return;
    }

    const unwatched = this.callsWithoutAgent.get(sessionId) ?? 0;
    if (unwatched < MAX_CALLS_WITHOUT_AGENT && (await tryAgent(endpointFile, call)) === undefined) {
      this.callsWithoutAgent.set(sessionId, unwatched + 1);
      return;
    }
    if (unwatched >= MAX_CALLS_WITHOUT_AGENT) await callAgent(endpointFile, call);
    this.callsWithoutAgent.delete(sessionId);
  }

  /** For the system prompt, where they outlast a compaction. opencode reads AGENTS.md by itself, but not AGENT.md. */
  instructionsFor(sessionId: string): string[] {
    const { directories, roleInstructions } = readEndpoint(this.options.endpointFile);
    return [
      ...projectInstructions(directories[this.directory]?.instructions),
      roleInstructions[sessionId],
      this.anchorsOf(sessionId).read(),
    ].flatMap((text) => text || []);
  }

  anchorsOf(sessionId: string): AnchorFiles {
    return new AnchorFiles(this.options.anchorFolder, sessionId);
  }
}
