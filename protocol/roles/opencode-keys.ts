// Converts the `tools` and `permission` keys of opencode's agent files to Hal's permission rules.
import * as z from 'zod';
import { matchesWildcards } from '../input/wildcards.js';
import { EDIT_TOOL, PermissionRule } from '../permissions/rules.js';

const EDITING_TOOLS = ['write', 'patch', 'apply_patch', 'multiedit'];

const action = PermissionRule.shape.action;

export const OpencodeKeys = z.object({
  tools: z
    .record(z.string(), z.boolean('must be true or false'), 'must map tools to true or false')
    .nullish(),
  permission: z
    .union(
      [action, z.record(z.string(), z.union([action, z.record(z.string(), action)]))],
      'must map tools, or their patterns, to allow, ask, approver or deny',
    )
    .nullish(),
});

/** The rules from `permission` come last, so they override those from `tools`. */
export function toPermissionRules({ tools, permission }: z.infer<typeof OpencodeKeys>): PermissionRule[] {
  const switches = Object.entries(tools ?? {}).map(
    ([tool, isOn]) => [tool, isOn ? 'allow' : 'deny'] as const,
  );
  const settings = Object.entries(typeof permission === 'string' ? { '*': permission } : (permission ?? {}));

  return [...switches, ...settings].flatMap(([tool, setting]) =>
    Object.entries(typeof setting === 'string' ? { '*': setting } : setting).map(([pattern, ruled]) => ({
      tool: EDITING_TOOLS.includes(tool) ? EDIT_TOOL : tool,
      pattern,
      action: ruled,
    })),
  );
}

/** Whether the rules deny none, some or all uses of a tool. */
export function denialExtent(rules: PermissionRule[], tool: string): 'none' | 'some' | 'all' {
  const toolRules = rules.filter((rule) => matchesWildcards(rule.tool, tool));
  const lastCatchAll = toolRules.findLastIndex(({ pattern }) => pattern === '*');
  const denials = toolRules.slice(Math.max(0, lastCatchAll)).map((rule) => rule.action === 'deny');
  if (!denials.includes(true)) return 'none';
  return lastCatchAll >= 0 && !denials.includes(false) ? 'all' : 'some';
}
