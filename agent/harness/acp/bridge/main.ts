// An ACP agent starts this to reach Hal: as an MCP server, or as one of Claude's hooks.

import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { type Args, SessionHooks } from '../../plugin-runtime/session-hooks.js';
import type { BridgeOptions } from './options.js';

const [task, optionsFile = ''] = process.argv.slice(2);
const options: BridgeOptions = JSON.parse(readFileSync(optionsFile, 'utf8'));
const { sessionId } = options;
const hooks = new SessionHooks(options, options.directory);

async function preToolUseHook(): Promise<void> {
  const call: { tool_name: string; tool_input: Args; tool_use_id: string } = JSON.parse(
    await text(process.stdin),
  );
  try {
    await hooks.authorize(call.tool_name, call.tool_input, { sessionId, callId: call.tool_use_id });
  } catch (error) {
    const permissionDecisionReason = error instanceof Error ? error.message : String(error);
    const hookSpecificOutput = {
      hookEventName: 'PreToolUse',
      permissionDecision: 'deny',
      permissionDecisionReason,
    };
    console.log(JSON.stringify({ hookSpecificOutput }));
  }
}

async function beforeModelCallHook(): Promise<void> {
  const call: { agent_id?: string } = JSON.parse(await text(process.stdin));
  await hooks
    .admitModelCall(sessionId, { mayBeSubagent: true, isSubagent: call.agent_id !== undefined })
    .catch(() => console.log('{"continue":false}'));
}

// `authorize` is for one tool call, `spend` for one model call, and `anchors` prints them after a compaction.
if (task === 'tools' || task === 'authorize-and-tools')
  (await import('./mcp.js')).serveMcp(hooks, options, task !== 'tools');
else if (task === 'authorize') await preToolUseHook();
else if (task === 'spend') await beforeModelCallHook();
else console.log(readFileSync(hooks.anchorsOf(sessionId).latest, 'utf8'));
