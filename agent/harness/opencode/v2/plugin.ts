// Runs inside opencode 2. The build turns this file into text that the agent writes to its data folder.

import { splitShellCommands } from '../../../../protocol/permissions/shell.js';
import { type Args, type HookOptions, SessionHooks } from '../../plugin-runtime/session-hooks.js';

interface ToolCall {
  sessionID: string;
  agent: string;
  messageID: string;
  id: string;
}

interface ToolDefinition {
  name: string;
  description: string;
  input: object;
  options: { codemode: false };
  execute(args: Args, call: ToolCall): Promise<{ content: string }>;
}

interface ModelRequest {
  sessionID: string;
  system: { type: 'text'; text: string }[];
}

type Hook<Name, Input> = (name: Name, callback: (input: Input) => void | Promise<void>) => Promise<unknown>;

interface Context {
  location: { directory: string };
  options: HookOptions;
  tool: {
    transform(edit: (tools: { add(tool: ToolDefinition): void }) => void): Promise<unknown>;
    hook: Hook<'execute.before', ToolCall & { tool: string; input: Args }>;
  };
  session: {
    hook: Hook<'context' | 'compaction', ModelRequest> &
      Hook<'model.request', { sessionID: string; model: { providerID: string; id: string } }>;
  };
  shell: { hook: Hook<'create.before', { env: Record<string, string | undefined> }> };
  permission: { assert(request: object): Promise<void> };
}

async function setup({ location, options, tool, session, shell, permission }: Context): Promise<void> {
  const hooks = new SessionHooks(options, location.directory);

  async function callTool(
    name: string,
    args: Args,
    { sessionID, agent, messageID, id }: ToolCall,
  ): Promise<string> {
    // The user's shell permissions apply to a job too.
    const resources =
      name === 'hal_job' && typeof args.command === 'string' ? splitShellCommands(args.command) : [];
    if (resources.length > 0)
      await permission.assert({
        sessionID,
        agent,
        action: 'shell',
        resources,
        source: { type: 'tool', messageID, id },
      });
    return hooks.callTool(name, args, { sessionId: sessionID, callId: id });
  }

  await tool.transform((tools) => {
    for (const { name, description, args, required } of options.tools)
      tools.add({
        name,
        description,
        input: { type: 'object', properties: args, required },
        options: { codemode: false },
        execute: async (given, call) => ({ content: await callTool(name, given, call) }),
      });
  });

  await tool.hook('execute.before', async ({ tool: name, input, sessionID, id }) => {
    // In another directory the session would escape its run's limits and checks.
    if (name.endsWith('session_move') && hooks.policy)
      throw new Error('A session cannot leave the directory of its run.');
    await hooks.authorize(name, input, { sessionId: sessionID, callId: id });
  });

  await session.hook('model.request', ({ sessionID, model }) =>
    hooks.admitModelCall(sessionID, { model: `${model.providerID}/${model.id}` }),
  );
  await session.hook('compaction', ({ sessionID }) => hooks.anchorsOf(sessionID).activate());
  await session.hook('context', ({ sessionID, system }) => {
    for (const text of hooks.instructionsFor(sessionID)) system.push({ type: 'text', text });
  });

  await shell.hook('create.before', ({ env }) => {
    Object.assign(env, hooks.policy?.variables, { OPENCODE_PASSWORD: '' });
  });
}

export default { id: 'hal', setup };
