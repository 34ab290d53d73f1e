// An ACP agent starts this to reach Hal: as an MCP server, or as one of Claude's hooks.

import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { type Args, SessionHooks } from '../../plugin-runtime/session-hooks.js';
import { kindOf } from '../../plugin-runtime/tool-use.js';
import type { BridgeOptions } from './options.js';

const [task, optionsFile = ''] = process.argv.slice(2);
const options: BridgeOptions = JSON.parse(readFileSync(optionsFile, 'utf8'));
const { sessionId } = options;
const hooks = new SessionHooks(options, options.directory);

const SANDBOXED_KINDS = ['bash', 'edit', 'read', 'glob', 'grep'];

function decide(decision: object): void {
  console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: 'PreToolUse', ...decision } }));
}

async function preToolUseHook(): Promise<void> {
  const call: { tool_name: string; tool_input: Args; tool_use_id: string } = JSON.parse(
    await text(process.stdin),
  );
  try {
    const caller = { sessionId, callId: call.tool_use_id };
    const isSandboxed = await hooks.authorize(call.tool_name, call.tool_input, caller);
    // That spares the asks of Claude's mode. The person's own `ask` and `deny` rules still hold.
    if (isSandboxed && SANDBOXED_KINDS.includes(kindOf(call.tool_name)))
      decide({ permissionDecision: 'allow', updatedInput: call.tool_input });
  } catch (error) {
    const permissionDecisionReason = error instanceof Error ? error.message : String(error);
    decide({ permissionDecision: 'deny', permissionDecisionReason });
  }
}

async function beforeModelCallHook(): Promise<void> {
  const batch: { agent_id?: string; tool_calls?: { tool_name: string; tool_response: unknown }[] } =
    JSON.parse(await text(process.stdin));
  try {
    await hooks.admitModelCall(sessionId, { mayBeSubagent: true, isSubagent: batch.agent_id !== undefined });
  } catch {
    return console.log('{"continue":false}');
  }
  const explanations = (batch.tool_calls ?? []).map((call) =>
    hooks.explainOutput(call.tool_name, call.tool_response, sessionId),
  );
  const additionalContext = explanations.filter(Boolean).join('\n');
  if (additionalContext)
    console.log(
      JSON.stringify({ hookSpecificOutput: { hookEventName: 'PostToolBatch', additionalContext } }),
    );
}

// `authorize` is for one tool call, `spend` for one model call, and `anchors` prints them after a compaction.
if (task === 'tools' || task === 'authorize-and-tools')
  (await import('./mcp.js')).serveMcp(hooks, options, task !== 'tools');
else if (task === 'authorize') await preToolUseHook();
else if (task === 'spend') await beforeModelCallHook();
else console.log(readFileSync(hooks.anchorsOf(sessionId).latest, 'utf8'));
