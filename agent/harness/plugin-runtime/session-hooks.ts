// Runs in opencode's plugin or the ACP bridge, not in hal-agent. The build embeds both as text.

import type { ModelCallRequest, ToolEndpoint } from '../../../protocol/tool-calls.js';
import type { ToolOffer } from '../../../protocol/tools.js';
import { callAgent, readEndpoint, tryAgent } from './agent-client.js';
import { AnchorFiles } from './anchors.js';
import { projectInstructions } from './instructions.js';
import { kindOf, toolUseOf } from './tool-use.js';

const MAX_SESSIONS_WITH_SPARES = 1000;

/** Never blocked, as a session needs these to end its run. */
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

/** Hal's hooks for the sessions in one directory, shared by all harnesses. */
export class SessionHooks {
  /** How many more calls each session may make while hal-agent is down. After those it waits. */
  private readonly spareCalls = new Map<string, number>();

  constructor(
    private readonly options: HookOptions,
    private readonly directory: string,
  ) {}

  /** The directory's instructions, variables and `guarded` flag. Undefined if no run works there. */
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

  /** Throws if the tool call is not allowed. */
  async authorize(tool: string, args: Args, caller: Caller): Promise<void> {
    const { policy } = this;
    if (ALWAYS_ALLOWED.includes(kindOf(tool)) || !policy) return;
    const { endpointFile, harness } = this.options;
    // With no permission rules to enforce, a call need not wait while hal-agent is down.
    await (policy.guarded ? callAgent : tryAgent)(endpointFile, {
      kind: 'authorize',
      use: toolUseOf(tool, args, this.directory),
      harness,
      ...caller,
    });
  }

  /** Throws the real reason if the session's role withholds the tool. */
  async explainMissingTool(tool: string, caller: Caller): Promise<void> {
    const { endpointFile, harness } = this.options;
    if (this.policy?.guarded)
      await callAgent(endpointFile, { kind: 'missing', tool: kindOf(tool), harness, ...caller });
  }

  /** Called before every model call, even a subagent's or a compaction's, so that budgets hold within a turn. */
  async admitModelCall(
    sessionId: string,
    details: Pick<ModelCallRequest, 'model' | 'mayBeSubagent' | 'isSubagent'>,
  ): Promise<void> {
    const { endpointFile, harness } = this.options;
    const call = { kind: 'spend', harness, sessionId, callId: '', ...details } as const;
    // Ask even with no run here, as a plugin may prompt an ended session. Do not wait for hal-agent, as the session may be a person's own.
    if (!this.policy) {
      await tryAgent(endpointFile, call);
      return;
    }

    const spare = this.spareCalls.get(sessionId) ?? 0;
    const reply = await (spare > 0 ? tryAgent : callAgent)(endpointFile, call);
    // Set anew, so that the oldest entry is that of the session which has been quiet the longest.
    this.spareCalls.delete(sessionId);
    this.spareCalls.set(sessionId, reply === undefined ? spare - 1 : Number(reply));
    const [quietest = ''] = this.spareCalls.keys();
    if (this.spareCalls.size > MAX_SESSIONS_WITH_SPARES) this.spareCalls.delete(quietest);
  }

  /** For the system prompt, which survives a compaction. opencode reads AGENTS.md by itself, but not AGENT.md. */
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
