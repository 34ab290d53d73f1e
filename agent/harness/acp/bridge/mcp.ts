import { randomUUID } from 'node:crypto';
import { type CallToolResult, Server } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';
import type { Args, SessionHooks } from '../../plugin-runtime/session-hooks.js';
import { type BridgeOptions, MCP_SERVER } from './options.js';

const PREFIX = `${MCP_SERVER}_`;
const Properties = z.record(z.string(), z.json());

/** Offers Hal's tools to one session over MCP. hal-agent validates the arguments. */
export function serveMcp(
  hooks: SessionHooks,
  { tools, sessionId }: BridgeOptions,
  authorizes: boolean,
): void {
  async function call(tool: string, args: Args): Promise<CallToolResult> {
    const caller = { sessionId, callId: randomUUID() };
    try {
      if (!tools.some(({ name }) => name === tool)) throw new Error(`This session has no tool ${tool}.`);
      if (authorizes) await hooks.authorize(tool, args, caller);
      return { content: [{ type: 'text', text: await hooks.callTool(tool, args, caller) }] };
    } catch (error) {
      return {
        content: [{ type: 'text', text: error instanceof Error ? error.message : String(error) }],
        isError: true,
      };
    }
  }

  serveStdio(() => {
    const server = new Server({ name: MCP_SERVER, version: '1' }, { capabilities: { tools: {} } });
    server.setRequestHandler('tools/list', () => ({
      tools: tools.map(({ name, description, args, required }) => ({
        name: name.slice(PREFIX.length),
        description,
        inputSchema: { type: 'object' as const, properties: Properties.parse(args), required },
      })),
    }));
    server.setRequestHandler('tools/call', ({ params }) =>
      call(PREFIX + params.name, params.arguments ?? {}),
    );
    return server;
  });
  // A call that is waiting for hal-agent would keep this process alive for ever.
  process.stdin.once('end', () => process.exit());
}
