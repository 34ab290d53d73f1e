import type { IncomingHttpHeaders } from 'node:http';
import * as z from 'zod';

const Content = z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]).nullish();

const Message = z.object({ role: z.string(), content: Content }).transform(({ role, content }) => ({
  role,
  text: typeof content === 'string' ? content : (content ?? []).map(({ text = '' }) => text).join('\n'),
}));
export type Message = z.infer<typeof Message>;

const OfferedTool = z.object({
  name: z.string(),
  description: z.string().optional(),
  parameters: z.unknown().optional(),
});

/** What the model reads of an OpenAI chat-completions request. */
export const ChatRequest = z.object({
  model: z.string(),
  messages: z.array(Message),
  tools: z.array(z.object({ function: OfferedTool })).default([]),
});
export type ChatRequest = z.infer<typeof ChatRequest>;

export interface ModelCall {
  /** opencode makes `title` and `summary` calls for itself. */
  kind: 'chat' | 'title' | 'summary';
  model: string;
  sessionId: string | undefined;
  parentSessionId: string | undefined;
  lastUserText: string;
  /** Every user message, oldest first. */
  userTexts: string[];
  systemText: string;
  toolNames: string[];
  tools?: z.infer<typeof OfferedTool>[];
  /** How many tool results have come since the last user message. */
  toolResults: number;
  lastToolResult: string;
}

export function describeCall(
  { model, messages, tools }: ChatRequest,
  headers: IncomingHttpHeaders,
): ModelCall {
  const userTexts = textsOf('user', messages);
  const lastUserText = userTexts.at(-1) ?? '';
  const systemText = textsOf('system', messages).join('\n');
  const toolNames = tools.map((tool) => tool.function.name);
  const results = textsOf('tool', messages.slice(messages.findLastIndex(({ role }) => role === 'user') + 1));

  return {
    kind: kindOf(systemText, toolNames, lastUserText),
    model,
    sessionId: headers['x-session-id']?.toString(),
    parentSessionId: headers['x-parent-session-id']?.toString(),
    lastUserText,
    userTexts,
    systemText,
    toolNames,
    tools: tools.map((tool) => tool.function),
    toolResults: results.length,
    lastToolResult: results.at(-1) ?? '',
  };
}

function textsOf(role: string, messages: Message[]): string[] {
  return messages.filter((message) => message.role === role).map(({ text }) => text);
}

function kindOf(systemText: string, toolNames: string[], lastUserText: string): ModelCall['kind'] {
  // opencode 2 asks for a summary in a user message, with the tools still on offer.
  if (/<template>\s+## Objective/.test(lastUserText)) return 'summary';
  if (toolNames.length > 0) return 'chat';

  const opening = systemText.slice(0, 200);
  if (/title generator|name conversations/i.test(opening)) return 'title';
  return /summariz/i.test(opening) ? 'summary' : 'chat';
}
