import type { HookOptions } from '../../plugin-runtime/session-hooks.js';

/** An ACP agent prefixes each tool with this, so the names begin with `hal_` as in other harnesses. */
export const MCP_SERVER = 'hal';

/** The content of the options file, which is the bridge's second argument. */
export interface BridgeOptions extends HookOptions {
  sessionId: string;
  directory: string;
}

/** `authorize` is the hook before each tool call. With no such hook, `authorize-and-tools` has the MCP server authorize Hal's tools. */
export type BridgeTask = 'tools' | 'authorize-and-tools' | 'authorize' | 'spend' | 'anchors';
