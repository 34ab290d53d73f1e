// Apart from rules.ts, so that a program which only reads rules does not load the shell parser.
import { matchesWildcards } from '../input/wildcards.js';
import { type Action, type PermissionRule, SHELL_TOOL, type ToolUse } from './rules.js';
import { parseShellCommands, type ShellCommand } from './shell-parser.js';
import { variantsOf } from './shell.js';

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
  if (toolRules.length === 0) return undefined;
  const actionFor = (subject: string): Action | undefined =>
    toolRules.findLast(({ pattern }) => matchesPattern(pattern, subject))?.action;
  if (tool !== SHELL_TOOL) return strictestOf((subjects.length > 0 ? subjects : ['']).map(actionFor));

  const commands = subjects.flatMap(parseShellCommands);
  if (commands.length === 0) return actionFor('');
  const ruleFor = (command: ShellCommand): PermissionRule | undefined =>
    toolRules.findLast((rule) => matchesCommand(rule, command));
  const withPossible = commands.flatMap((command) => [command, ...command.possibleCommands]);
  return strictestOf([
    ...commands.map((command) => ruleFor(command)?.action),
    // These may be mere text, so they need no rule, and only one that names them counts.
    ...commands
      .flatMap(({ possibleCommands }) => possibleCommands.map(ruleFor))
      .flatMap((rule) => (rule && rule.pattern !== '*' ? rule.action : [])),
    ...toolRules.filter((rule) => matchesSequence(rule, withPossible)).map(({ action }) => action),
  ]);
}

/** No matching rule (undefined) is stricter than `allow`, because the harness's own setting then applies. */
export function strictestOf(actions: (Action | undefined)[]): Action | undefined {
  return (['deny', 'ask', 'approver', undefined, 'allow'] as const).find((action) =>
    actions.includes(action),
  );
}

/** An `allow` rule matches a command only as written. Other rules also match it behind quotes, paths and wrappers. */
export function matchesCommand({ pattern, action }: PermissionRule, command: ShellCommand): boolean {
  if (action !== 'allow') return variantsOf(command).some((variant) => matchesPattern(pattern, variant));
  if (pattern === '*' || pattern === command.text) return true;
  if (command.isGuess || !matchesPattern(pattern, command.text)) return false;
  return command.redirects.every((redirect) => allowsRedirect(pattern, redirect));
}

/** A here-document in a pattern has no body, and stands for one with any. */
function allowsRedirect(pattern: string, redirect: string): boolean {
  return parseShellCommands(pattern)
    .flatMap(({ redirects }) => redirects)
    .some((allowed) =>
      matchesPattern(allowed.startsWith('<<') ? `${allowed.trimEnd()} *` : allowed, redirect),
    );
}

/** A rule such as `curl * | sh` matches those commands in that order. Such a rule can only restrict, never allow. */
function matchesSequence(rule: PermissionRule, commands: ShellCommand[]): boolean {
  if (rule.action === 'allow') return false;
  const patterns = parseShellCommands(rule.pattern).filter(({ isInScript }) => !isInScript);
  if (patterns.length < 2) return false;

  let matched = 0;
  for (const command of commands) {
    const pattern = patterns[matched]?.text;
    if (pattern !== undefined && matchesCommand({ ...rule, pattern }, command)) matched++;
  }
  return matched === patterns.length;
}
