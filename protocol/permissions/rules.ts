import * as z from 'zod';
import { matchesWildcards } from '../input/wildcards.js';
import { commandsIn, readingsOf, redirects } from './shell.js';

export const SHELL_TOOL = 'bash';
export const EDIT_TOOL = 'edit';

/** Not strict, as a newer supervisor may send more to a node. */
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

/** A use of a tool, as rules see it. Its subjects are a command line, paths, a URL, or the like. */
export const ToolUse = z.object({ tool: z.string(), subjects: z.array(z.string()) });
export type ToolUse = z.infer<typeof ToolUse>;

/** `git *` also stands for `git` alone. */
export function matchesPattern(pattern: string, text: string): boolean {
  return (
    matchesWildcards(pattern, text) || (pattern.endsWith(' *') && matchesPattern(pattern.slice(0, -2), text))
  );
}

/** The last rule that matches each part decides it, and the strictest part decides the whole. */
export function judgeUse(rules: PermissionRule[], { tool, subjects }: ToolUse): Action | undefined {
  const own = rules.filter((rule) => matchesPattern(rule.tool, tool));
  const parts = tool === SHELL_TOOL ? subjects.flatMap(commandsIn) : subjects;
  const matches =
    tool === SHELL_TOOL
      ? matchesCommand
      : (rule: PermissionRule, part: string) => matchesPattern(rule.pattern, part);
  const actions = (parts.length > 0 ? parts : ['']).map(
    (part) => own.findLast((rule) => matches(rule, part))?.action,
  );

  if (tool === SHELL_TOOL)
    actions.push(...own.filter((rule) => spansCommands(rule, parts)).map(({ action }) => action));

  return strictestOf(actions);
}

/** No rule at all is stricter than `allow`, as it leaves the harness's own setting. */
export function strictestOf(actions: (Action | undefined)[]): Action | undefined {
  return (['deny', 'ask', 'approver', undefined, 'allow'] as const).find((action) =>
    actions.includes(action),
  );
}

/** An `allow` takes a command only as it is written. The others also see through its usual disguises. */
function matchesCommand({ pattern, action }: PermissionRule, command: string): boolean {
  if (action !== 'allow') return readingsOf(command).some((reading) => matchesPattern(pattern, reading));
  return matchesPattern(pattern, command) && (pattern === '*' || redirects(pattern) || !redirects(command));
}

/** A rule such as `curl * | sh` is about commands that come in that order. It cannot allow them. */
function spansCommands(rule: PermissionRule, commands: string[]): boolean {
  const patterns = commandsIn(rule.pattern);
  if (rule.action === 'allow' || patterns.length < 2) return false;

  let matched = 0;
  for (const command of commands) {
    const pattern = patterns[matched];
    if (pattern !== undefined && matchesCommand({ ...rule, pattern }, command)) matched++;
  }
  return matched === patterns.length;
}
