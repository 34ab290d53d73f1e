// Merges ACP's partial tool call updates, and converts them to Hal's types.

import type { ToolCallUpdate, ToolKind } from '@agentclientprotocol/sdk/unstable';
import * as z from 'zod';
import type { ToolUse } from '../../../protocol/permissions/rules.js';
import { TOOLS } from '../../../protocol/tools.js';
import { fromMcpName, kindOf, toolUseOf } from '../plugin-runtime/tool-use.js';

const TOOL_BY_KIND: Partial<Record<ToolKind, string>> = {
  execute: 'bash',
  edit: 'edit',
  delete: 'edit',
  move: 'edit',
  read: 'read',
  search: 'grep',
  fetch: 'webfetch',
};

const Input = z.record(z.string(), z.unknown()).catch({});
const ShellResult = z.object({ metadata: z.object({ exit: z.number() }) });

/** An update omits unchanged fields. If the ACP agent gives no tool name, the first title is the name. */
export function mergeUpdate(call: ToolCallUpdate | undefined, update: ToolCallUpdate): ToolCallUpdate {
  const given = Object.entries(update).filter(([, value]) => value !== null && value !== undefined);
  const name = update.name ?? call?.name ?? /^[\w-]+$/.exec(update.title ?? '')?.[0];
  return { toolCallId: update.toolCallId, ...call, ...Object.fromEntries(given), name };
}

/** The tool's name, without an MCP prefix. */
export function nameOf({ name, kind }: ToolCallUpdate): string {
  return name ? fromMcpName(name) : (TOOL_BY_KIND[kind ?? 'other'] ?? 'tool');
}

export function isHalTool(call: ToolCallUpdate): boolean {
  return TOOL_BY_KIND[call.kind ?? 'other'] === undefined && TOOLS.some(({ name }) => name === nameOf(call));
}

export function acpToolUse(call: ToolCallUpdate, directory: string): ToolUse {
  const tool = TOOL_BY_KIND[call.kind ?? 'other'] ?? kindOf(nameOf(call));
  const input = Input.parse(call.rawInput);
  const paths = ['edit', 'read'].includes(tool) ? (call.locations ?? []).map(({ path }) => ({ path })) : [];
  const subjects = [input, ...paths].flatMap((args) => toolUseOf(tool, args, directory).subjects);
  return { tool, subjects: subjects.length > 0 ? [...new Set(subjects)] : [call.title ?? ''] };
}

export function outputOf({ content, rawOutput }: ToolCallUpdate): string {
  if (typeof rawOutput === 'string') return rawOutput;
  const texts = (content ?? []).map((item) => {
    if (item.type === 'diff')
      return `${item.path}\n${prefixed('-', item.oldText)}${prefixed('+', item.newText)}`;
    return item.type === 'content' && item.content.type === 'text' ? item.content.text : '';
  });
  return texts.join('\n').trim();
}

function prefixed(sign: string, text: string | null | undefined): string {
  return text ? `${text.replace(/^/gm, sign)}\n` : '';
}

export function hasSucceeded({ status, rawOutput }: ToolCallUpdate): boolean {
  return status === 'completed' && (ShellResult.safeParse(rawOutput).data?.metadata.exit ?? 0) === 0;
}
