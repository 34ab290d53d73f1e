import type { HookOptions } from '../../plugin-runtime/session-hooks.js';

/** The MCP server's name. An agent puts it before each tool's, which so begins with `hal_` as everywhere. */
export const MCP_SERVER = 'hal';

/** What the bridge finds in the file that is its second argument. */
export interface BridgeOptions extends HookOptions {
  sessionId: string;
  directory: string;
}

/** Where no hook clears each call, the MCP server clears those of Hal's tools itself. */
export type BridgeTask = 'tools' | 'clear-and-tools' | 'clear' | 'anchors';
