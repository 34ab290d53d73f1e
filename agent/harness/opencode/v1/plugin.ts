// Runs inside opencode 1. The build turns this file into text that the agent writes to its data folder.
// opencode calls every export as a plugin, so there is only one.

import { splitShellCommands } from '../../../../protocol/permissions/shell.js';
import { type Args, type HookOptions, SessionHooks } from '../../plugin-runtime/session-hooks.js';
import { SESSION_MARKER } from '../../port.js';
import { reportRefusedCalls } from './refused-calls.js';
import { giveSignalledCommandsAStatus } from './signalled-commands.js';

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
  'tool.definition'(input: { toolID: string }, output: { jsonSchema?: object }): Promise<void>;
  'chat.params'(input: { sessionID: string; model: { providerID: string; id: string } }): Promise<void>;
  'experimental.chat.system.transform'(
    input: { sessionID?: string },
    output: { system: string[] },
  ): Promise<void>;
  'experimental.session.compacting'(input: { sessionID: string }): Promise<void>;
  'shell.env'(input: { sessionID?: string }, output: { env: Record<string, string> }): Promise<void>;
}

export async function Hal({ directory }: { directory: string }, options: HookOptions): Promise<Hooks> {
  const hooks = new SessionHooks(options, directory);
  reportRefusedCalls(options);
  giveSignalledCommandsAStatus();

  async function callTool(tool: string, args: Args, context: ToolContext): Promise<string> {
    // The user's shell permissions apply to a job too.
    const patterns =
      tool === 'hal_job' && typeof args.command === 'string' ? splitShellCommands(args.command) : [];
    if (patterns.length > 0) await context.ask({ permission: 'bash', patterns, always: [], metadata: args });
    return hooks.callTool(tool, args, { sessionId: context.sessionID, callId: context.callID });
  }

  return {
    tool: Object.fromEntries(
      options.tools.map(({ name, description, args: properties }) => [
        name,
        { description, args: properties, execute: (args, context) => callTool(name, args, context) },
      ]),
    ),

    // By default opencode marks every argument as required.
    async 'tool.definition'({ toolID }, output) {
      const tool = options.tools.find(({ name }) => name === toolID);
      if (tool) output.jsonSchema = { type: 'object', properties: tool.args, required: tool.required };
    },

    // opencode's own `ask` rules do not reach subagents. This hook does.
    async 'tool.execute.before'({ tool, sessionID: sessionId, callID: callId }, { args }) {
      // opencode turns a call of a tool that it does not offer into one of `invalid`.
      if (tool === 'invalid') await hooks.explainMissingTool(String(args.tool), { sessionId, callId });
      else await hooks.authorize(tool, args, { sessionId, callId });
    },

    'chat.params': ({ sessionID, model }) =>
      hooks.admitModelCall(sessionID, { model: `${model.providerID}/${model.id}` }),

    async 'experimental.chat.system.transform'({ sessionID = '' }, { system }) {
      system.push(...hooks.instructionsFor(sessionID));
    },

    // Anchors go in the system prompt, as the model could drop them from the summary.
    async 'experimental.session.compacting'({ sessionID }) {
      hooks.anchorsOf(sessionID).activate();
    },

    async 'shell.env'({ sessionID }, { env }) {
      Object.assign(env, hooks.variablesOf(sessionID ?? ''));
      env[SESSION_MARKER] = sessionID ?? '';
      env.OPENCODE_SERVER_PASSWORD = '';
    },
  };
}
