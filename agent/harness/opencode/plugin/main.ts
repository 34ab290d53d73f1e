// Runs inside opencode. The build turns this file into text that the agent writes to its data folder.
// opencode calls every export as a plugin, so there is only one.

import { commandsIn } from '../../../../protocol/permissions/shell.js';
import { SESSION_MARK } from '../../port.js';
import { callAgent, termsOf, tryAgent } from './agent-line.js';
import { toolUseOf } from './tool-use.js';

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
  'experimental.chat.system.transform'(input: object, output: { system: string[] }): Promise<void>;
  'shell.env'(input: { sessionID?: string }, output: { env: Record<string, string> }): Promise<void>;
}

/** Enough to work through a restart of the agent. After these, a session waits for it. */
const MOST_CALLS_WITHOUT_AGENT = 2;

type Args = Record<string, unknown>;

export async function Hal(
  { directory }: { directory: string },
  { endpointFile }: { endpointFile: string },
): Promise<Hooks> {
  const callTool = (tool: string, args: Args, { sessionID, callID }: ToolContext): Promise<string> =>
    callAgent(endpointFile, { kind: 'tool', tool, args, sessionId: sessionID, callId: callID });
  const callsWithoutAgent = new Map<string, number>();

  return {
    tool: {
      hal_report: {
        description:
          'Tell your supervisor how far the work is. done: the whole goal is met. task_done: one task is finished ' +
          'and more remain. blocked: only a person can help. in_progress: work remains.',
        args: {
          status: { type: 'string', enum: ['in_progress', 'task_done', 'done', 'blocked'] },
          summary: { type: 'string', description: 'One sentence: what was done, or what you need' },
        },
        execute: (args, context) => callTool('hal_report', args, context),
      },
      hal_job: {
        description:
          'Run a shell command that may take longer than two minutes, such as a large build, in the project directory. ' +
          'It returns at once. You get a message with the end of the output when the command has finished.',
        args: { command: { type: 'string' } },
        async execute(args, context) {
          // The user's own rules for the shell hold for a job too.
          const patterns = typeof args.command === 'string' ? commandsIn(args.command) : [];
          if (patterns.length > 0)
            await context.ask({ permission: 'bash', patterns, always: [], metadata: args });
          return callTool('hal_job', args, context);
        },
      },
    },

    // opencode's own `ask` rules do not reach subagents. This hook does.
    async 'tool.execute.before'({ tool, sessionID, callID }, { args }) {
      if (tool === 'hal_report' || !termsOf(endpointFile, directory)?.guarded) return;
      await callAgent(endpointFile, {
        kind: 'clear',
        use: toolUseOf(tool, args, directory),
        sessionId: sessionID,
        callId: callID,
      });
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
    async 'experimental.chat.system.transform'(_input, { system }) {
      const instructions = termsOf(endpointFile, directory)?.instructions;
      if (instructions) system.push(`Instructions from AGENT.md:\n${instructions}`);
    },

    async 'shell.env'({ sessionID }, { env }) {
      Object.assign(env, termsOf(endpointFile, directory)?.variables);
      env[SESSION_MARK] = sessionID ?? '';
      env.OPENCODE_SERVER_PASSWORD = '';
    },
  };
}
