import * as z from 'zod';
import { matchesWildcards } from '../input/wildcards.js';
import { splitShellCommands, variantsOf, hasRedirect } from './shell.js';

export const SHELL_TOOL = 'bash';
export const EDIT_TOOL = 'edit';

/** Not strict, because a newer supervisor may send a node extra keys. */
export const PermissionRule = z.object({
  tool: z
    .string()
    .min(1)
    .describe(
      'The tool that a [permission rule](approvals.md#permissions) is about, such as `bash` or `edit`.',
    ),
  pattern: z.string().min(1).default('*').describe('The command, path or URL that it is about.'),
  action: z.enum(['allow', 'approver', 'ask', 'deny']).describe('`allow`, `ask`, `approver` or `deny`.'),
});
export type PermissionRule = z.infer<typeof PermissionRule>;

export type Action = PermissionRule['action'];

/** A tool call as permission rules see it. `subjects` are its command line, paths or URL. */
export const ToolUse = z.object({ tool: z.string(), subjects: z.array(z.string()) });
export type ToolUse = z.infer<typeof ToolUse>;

/** `git *` also matches `git` alone. */
export function matchesPattern(pattern: string, text: string): boolean {
  return (
    matchesWildcards(pattern, text) || (pattern.endsWith(' *') && matchesPattern(pattern.slice(0, -2), text))
  );
}

/** Each subject or shell command takes the action of the last rule that matches it. The strictest action wins. */
export function matchPermissionRules(
  rules: PermissionRule[],
  { tool, subjects }: ToolUse,
): Action | undefined {
  const toolRules = rules.filter((rule) => matchesPattern(rule.tool, tool));
  const parts = tool === SHELL_TOOL ? subjects.flatMap(splitShellCommands) : subjects;
  const matches =
    tool === SHELL_TOOL
      ? matchesCommand
      : (rule: PermissionRule, part: string) => matchesPattern(rule.pattern, part);
  const actions = (parts.length > 0 ? parts : ['']).map(
    (part) => toolRules.findLast((rule) => matches(rule, part))?.action,
  );

  if (tool === SHELL_TOOL)
    actions.push(...toolRules.filter((rule) => matchesSequence(rule, parts)).map(({ action }) => action));

  return strictestOf(actions);
}

/** No matching rule (undefined) is stricter than `allow`, because the harness's own setting then applies. */
export function strictestOf(actions: (Action | undefined)[]): Action | undefined {
  return (['deny', 'ask', 'approver', undefined, 'allow'] as const).find((action) =>
    actions.includes(action),
  );
}

/** An `allow` rule matches a command only as written. Other rules also match it behind quotes, paths and wrappers. */
function matchesCommand({ pattern, action }: PermissionRule, command: string): boolean {
  if (action !== 'allow') return variantsOf(command).some((variant) => matchesPattern(pattern, variant));
  return (
    matchesPattern(pattern, command) && (pattern === '*' || hasRedirect(pattern) || !hasRedirect(command))
  );
}

/** A rule such as `curl * | sh` matches those commands in that order. Such a rule can only restrict, never allow. */
function matchesSequence(rule: PermissionRule, commands: string[]): boolean {
  const patterns = splitShellCommands(rule.pattern);
  if (rule.action === 'allow' || patterns.length < 2) return false;

  let matched = 0;
  for (const command of commands) {
    const pattern = patterns[matched];
    if (pattern !== undefined && matchesCommand({ ...rule, pattern }, command)) matched++;
  }
  return matched === patterns.length;
}
