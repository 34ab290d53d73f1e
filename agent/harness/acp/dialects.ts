import type { InitializeResponse } from '@agentclientprotocol/sdk/unstable';
import * as z from 'zod';
import { shellQuote } from '../../../platform/shell.js';
import type { Usage } from '../../../protocol/events/index.js';
import type { HarnessCapabilities } from '../../../protocol/harnesses.js';
import { jobTool, TOOLS } from '../../../protocol/tools.js';
import type { ListedRate } from '../model-rates.js';
import { toMcpName, toolsOfKind } from '../plugin-runtime/tool-use.js';
import type { SessionSettings } from '../port.js';
import type { BridgeCommand } from './bridge/index.js';

/** What is known so far of one model call. With no `id` it is the session's latest. */
export interface CallReport {
  id?: string | undefined;
  model?: string | undefined;
  isSubagent: boolean;
  isAnswering?: boolean | undefined;
  /** It was broken off. The agent's total has its input, but not what it had answered. */
  isAborted?: boolean;
  tokens: Usage['tokens'];
}

/** An ACP agent's extensions to the protocol, through `_meta`. */
export interface Dialect {
  capabilities: HarnessCapabilities;
  sessionMeta(
    session: Pick<SessionSettings, 'withheld' | 'title'>,
    bridge: BridgeCommand,
  ): Record<string, unknown>;
  /** As provider/model, from the `_meta` of a usage update. */
  modelIn(meta: unknown): string | undefined;
  callsIn(rawMessage: unknown): CallReport[];
  /** From the description of a model that a session can choose. */
  ratesIn(description: string): ListedRate[];
}

/** Plain ACP cannot intercept every tool call, block a model call, or prompt during a turn. */
const GENERIC: Dialect = {
  capabilities: { guardsTools: false, budgetWithinTurn: false, promptWhileBusy: false, keepsAnchors: false },
  sessionMeta: () => ({}),
  modelIn: () => undefined,
  callsIn: () => [],
  ratesIn: () => [],
};

/** Long, as a call may wait days for a person, and a hook that times out lets it through. */
const HOOK_TIMEOUT_SEC = 20 * 24 * 60 * 60;

/** Tools with which a session could leave its run's directory, or wake itself later. */
const UNSUPERVISED = ['EnterWorktree', 'CronCreate', 'ScheduleWakeup'];

/** The notification in which Claude's adapter passes on its SDK's messages. */
export const RAW_MESSAGE = '_claude/sdkMessage';

const count = z.number().catch(0);
const ClaudeTokens = z
  .object({
    input_tokens: count,
    output_tokens: count,
    cache_read_input_tokens: count,
    cache_creation_input_tokens: count,
  })
  .transform((usage) => ({
    input: usage.input_tokens,
    output: usage.output_tokens,
    cacheRead: usage.cache_read_input_tokens,
    cacheWrite: usage.cache_creation_input_tokens,
  }));
const ClaudeAnswer = z.object({ id: z.string(), model: z.string(), usage: ClaudeTokens });

/** The session's own calls come as stream events, and a subagent's only as whole messages. */
const ClaudeMessage = z.object({
  message: z.object({
    parent_tool_use_id: z.string().nullish(),
    message: ClaudeAnswer.optional(),
    event: z
      .object({
        type: z.string(),
        message: ClaudeAnswer.optional(),
        usage: ClaudeTokens.optional(),
        delta: z.object({ stop_reason: z.string().nullish() }).optional(),
      })
      .optional(),
  }),
});

/** As in `Opus 4.5 · Best for complex tasks · $5/$25 per Mtok`. A plan's models have none. */
const LISTED_PRICE = /^(\w+) ([\d.]+) .*?\$([\d.]+)\/\$[\d.]+ per Mtok/;

const CLAUDE: Dialect = {
  capabilities: { ...GENERIC.capabilities, guardsTools: true, budgetWithinTurn: true, keepsAnchors: true },

  sessionMeta({ withheld, title }, bridge) {
    const hook = (words: string[], ending: string): object[] => [
      { type: 'command', command: `${words.map(shellQuote).join(' ')}${ending}`, timeout: HOOK_TIMEOUT_SEC },
    ];
    const hooks = {
      SessionStart: [{ matcher: 'compact', hooks: hook(bridge('anchors'), '') }],
      // One of these comes just before each model call but a turn's first.
      SubagentStart: [{ hooks: hook(bridge('spend'), '') }],
      PostToolBatch: [{ hooks: hook(bridge('spend'), '') }],
      // Only exit status 2 blocks a call.
      PreToolUse: [{ hooks: hook(bridge('authorize'), ' || exit 2') }],
    };
    const options = {
      // It would spend a model call on one.
      title,
      allowedTools: TOOLS.filter((tool) => tool !== jobTool).map(({ name }) => toMcpName(name)),
      disallowedTools: [
        ...UNSUPERVISED,
        ...withheld.flatMap(toolsOfKind).filter((tool) => /^[A-Z]/.test(tool)),
      ],
      settings: { hooks, disableAllHooks: false },
    };
    return { claudeCode: { options, emitRawSDKMessages: [{ type: 'stream_event' }, { type: 'assistant' }] } };
  },

  modelIn(meta) {
    const model = z.object({ '_claude/model': z.string() }).safeParse(meta).data?.['_claude/model'];
    return model && `anthropic/${model}`;
  },

  callsIn(rawMessage) {
    const { parent_tool_use_id, message, event } = ClaudeMessage.safeParse(rawMessage).data?.message ?? {};
    const isSubagent = Boolean(parent_tool_use_id);
    const answer = isSubagent ? message : event?.message;
    if (answer) {
      const { id, model, usage: tokens } = answer;
      return [
        { id, model: `anthropic/${model}`, isSubagent, isAnswering: isSubagent ? undefined : true, tokens },
      ];
    }
    if (!event?.usage || isSubagent) return [];
    // Claude itself closes the stream of a call that it has broken off, with no stop reason.
    const isAborted = event.delta?.stop_reason === null;
    return [{ isSubagent, isAnswering: isAborted, isAborted, tokens: event.usage }];
  },

  ratesIn(description) {
    const [, family, version, rate] = LISTED_PRICE.exec(description) ?? [];
    return rate
      ? [{ inName: `${family}-${version}`.toLowerCase().replace('.', '-'), rate: Number(rate) }]
      : [];
  },
};

export function dialectOf({ agentCapabilities }: InitializeResponse): Dialect {
  return agentCapabilities?.['_meta']?.claudeCode ? CLAUDE : GENERIC;
}
