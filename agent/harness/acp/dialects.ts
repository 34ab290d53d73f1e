import type { InitializeResponse } from '@agentclientprotocol/sdk/unstable';
import * as z from 'zod';
import { shellQuote } from '../../../platform/shell.js';
import type { HarnessCapabilities } from '../../../protocol/harnesses.js';
import { jobTool, TOOLS } from '../../../protocol/tools.js';
import { toMcpName, toolsOfKind } from '../plugin-runtime/tool-use.js';
import type { SessionSettings } from '../port.js';
import type { BridgeCommand } from './bridge/index.js';

/** An ACP agent's extensions to the protocol, through `_meta`. */
export interface Dialect {
  capabilities: HarnessCapabilities;
  sessionMeta(
    session: Pick<SessionSettings, 'withheld' | 'guarded'>,
    bridge: BridgeCommand,
  ): Record<string, unknown>;
  /** As provider/model, from the `_meta` of a usage update. */
  modelIn(meta: unknown): string | undefined;
}

/** Plain ACP cannot intercept every tool call, block a model call, or prompt during a turn. */
const GENERIC: Dialect = {
  capabilities: { guardsTools: false, budgetWithinTurn: false, promptWhileBusy: false, keepsAnchors: false },
  sessionMeta: () => ({}),
  modelIn: () => undefined,
};

/** Long, as a call may wait days for a person, and a hook that times out lets it through. */
const HOOK_TIMEOUT_SEC = 20 * 24 * 60 * 60;

/** Tools with which a session could leave its run's directory, or wake itself later. */
const UNSUPERVISED = ['EnterWorktree', 'CronCreate', 'ScheduleWakeup'];

const CLAUDE: Dialect = {
  capabilities: { ...GENERIC.capabilities, guardsTools: true, keepsAnchors: true },

  sessionMeta({ withheld, guarded }, bridge) {
    const hook = (words: string[], ending: string): object[] => [
      { type: 'command', command: `${words.map(shellQuote).join(' ')}${ending}`, timeout: HOOK_TIMEOUT_SEC },
    ];
    const hooks = {
      SessionStart: [{ matcher: 'compact', hooks: hook(bridge('anchors'), '') }],
      // Only exit status 2 blocks a call.
      ...(guarded && { PreToolUse: [{ hooks: hook(bridge('clear'), ' || exit 2') }] }),
    };
    const options = {
      allowedTools: TOOLS.filter((tool) => tool !== jobTool).map(({ name }) => toMcpName(name)),
      disallowedTools: [
        ...UNSUPERVISED,
        ...withheld.flatMap(toolsOfKind).filter((tool) => /^[A-Z]/.test(tool)),
      ],
      settings: { hooks, disableAllHooks: false },
    };
    return { claudeCode: { options } };
  },

  modelIn(meta) {
    const model = z.object({ '_claude/model': z.string() }).safeParse(meta).data?.['_claude/model'];
    return model && `anthropic/${model}`;
  },
};

export function dialectOf({ agentCapabilities }: InitializeResponse): Dialect {
  return agentCapabilities?.['_meta']?.claudeCode ? CLAUDE : GENERIC;
}
