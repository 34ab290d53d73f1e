// The keys with which opencode's agent files say what an agent may do.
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

/** `permission` comes last, and so wins. */
export function rulesFrom({ tools, permission }: z.infer<typeof OpencodeKeys>): PermissionRule[] {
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

/** How much of a tool the rules deny. */
export function denialOf(rules: PermissionRule[], tool: string): 'none' | 'some' | 'all' {
  const own = rules.filter((rule) => matchesWildcards(rule.tool, tool));
  const lastForAll = own.findLastIndex(({ pattern }) => pattern === '*');
  const standing = own.slice(Math.max(0, lastForAll)).map((rule) => rule.action === 'deny');
  if (!standing.includes(true)) return 'none';
  return lastForAll >= 0 && !standing.includes(false) ? 'all' : 'some';
}
