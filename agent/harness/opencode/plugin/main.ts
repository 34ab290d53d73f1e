// Runs inside opencode. The build turns this file into text that the agent writes to its data folder.
// opencode calls every export as a plugin, so there is only one.

import { commandsIn } from '../../../../protocol/permissions/shell.js';
import type { ToolOffer } from '../../../../protocol/tools.js';
import { SESSION_MARK } from '../../port.js';
import { callAgent, readEndpoint, termsOf, tryAgent } from './agent-line.js';
import { AnchorFiles } from './anchors.js';
import { kindOf, toolUseOf } from './tool-use.js';

interface ToolContext {
  sessionID: string;
  callID: string;
  ask(request: { permission: string; patterns: string[]; always: string[]; metadata: object }): Promise<void>;
}

interface Hooks {
  tool: Record<
    string,
    { description: string; args: object; execute(args: Args, context: ToolContext): Promise<string> }
  >;
  'tool.execute.before'(
    input: { tool: string; sessionID: string; callID: string },
    output: { args: Args },
  ): Promise<void>;
  'chat.params'(input: { sessionID: string }): Promise<void>;
  'experimental.chat.system.transform'(
    input: { sessionID?: string },
    output: { system: string[] },
  ): Promise<void>;
  'experimental.session.compacting'(input: { sessionID: string }): Promise<void>;
  'shell.env'(input: { sessionID?: string }, output: { env: Record<string, string> }): Promise<void>;
}

/** Enough to work through a restart of the agent. After these, a session waits for it. */
const MOST_CALLS_WITHOUT_AGENT = 2;

/** A session needs these to end its run. */
const ALWAYS_OPEN = ['hal_report', 'hal_decide', 'hal_verdict'];

type Args = Record<string, unknown>;

export async function Hal(
  { directory }: { directory: string },
  { endpointFile, anchorFolder, tools }: { endpointFile: string; anchorFolder: string; tools: ToolOffer[] },
): Promise<Hooks> {
  async function callTool(tool: string, args: Args, context: ToolContext): Promise<string> {
    // The user's own rules for the shell hold for a job too.
    const patterns = tool === 'hal_job' && typeof args.command === 'string' ? commandsIn(args.command) : [];
    if (patterns.length > 0) await context.ask({ permission: 'bash', patterns, always: [], metadata: args });
    return callAgent(endpointFile, {
      kind: 'tool',
      tool,
      args,
      sessionId: context.sessionID,
      callId: context.callID,
    });
  }
  const callsWithoutAgent = new Map<string, number>();

  return {
    tool: Object.fromEntries(
      tools.map(({ name, ...offer }) => [
        name,
        { ...offer, execute: (args, context) => callTool(name, args, context) },
      ]),
    ),

    // opencode's own `ask` rules do not reach subagents. This hook does.
    async 'tool.execute.before'({ tool, sessionID, callID }, { args }) {
      if (ALWAYS_OPEN.includes(tool) || !termsOf(endpointFile, directory)?.guarded) return;
      // opencode turns a call of a tool that it does not offer into one of `invalid`.
      const call =
        tool === 'invalid'
          ? ({ kind: 'missing', tool: kindOf(String(args.tool)) } as const)
          : ({ kind: 'clear', use: toolUseOf(tool, args, directory) } as const);
      await callAgent(endpointFile, { ...call, sessionId: sessionID, callId: callID });
    },

    // Before each model call, a subagent's and a compaction's too. That is what makes a limit hold inside a turn.
    async 'chat.params'({ sessionID }) {
      if (!termsOf(endpointFile, directory)) return;
      const call = { kind: 'spend', sessionId: sessionID, callId: '' } as const;
      const unwatched = callsWithoutAgent.get(sessionID) ?? 0;

      if (unwatched < MOST_CALLS_WITHOUT_AGENT && (await tryAgent(endpointFile, call)) === undefined) {
        callsWithoutAgent.set(sessionID, unwatched + 1);
        return;
      }
      if (unwatched >= MOST_CALLS_WITHOUT_AGENT) await callAgent(endpointFile, call);
      callsWithoutAgent.delete(sessionID);
    },

    // opencode reads AGENTS.md by itself, but not AGENT.md. What is added here outlasts a compaction.
    async 'experimental.chat.system.transform'({ sessionID = '' }, { system }) {
      const instructions = termsOf(endpointFile, directory)?.instructions;
      if (instructions) system.push(`Instructions from AGENT.md:\n${instructions}`);
      const ofRole = readEndpoint(endpointFile).roleInstructions[sessionID];
      if (ofRole) system.push(ofRole);
      const anchors = new AnchorFiles(anchorFolder, sessionID).read();
      if (anchors) system.push(anchors);
    },

    // What this hook could add to the summary's request would last only if the model chose so.
    async 'experimental.session.compacting'({ sessionID }) {
      new AnchorFiles(anchorFolder, sessionID).putInForce();
    },

    async 'shell.env'({ sessionID }, { env }) {
      Object.assign(env, termsOf(endpointFile, directory)?.variables);
      env[SESSION_MARK] = sessionID ?? '';
      env.OPENCODE_SERVER_PASSWORD = '';
    },
  };
}
