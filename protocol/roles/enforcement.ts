// What a role lets a session do.
import { coversPath } from '../input/wildcards.js';
import { matchesCommand, matchPermissionRules } from '../permissions/matching.js';
import { EDIT_TOOL, SHELL_TOOL, type ToolUse } from '../permissions/rules.js';
import { parseShellCommands } from '../permissions/shell-parser.js';
import { cannotWrite } from '../permissions/shell.js';
import { jobTool } from '../tools.js';
import { PROJECT_ROLE_FOLDERS, type Role } from './role.js';

/** `task` is harmless because a subagent inherits its session's role. The last two are kinds of ask, not tools. */
const HARMLESS_TOOLS = new Set(
  'read glob grep list lsp skill webfetch websearch codesearch question task todoread todowrite invalid external_directory doom_loop'.split(
    ' ',
  ),
);

/** A session that could write these could give a later session any permission. */
const PROTECTED_PATHS = [
  ...PROJECT_ROLE_FOLDERS,
  '.opencode',
  'opencode.json',
  'opencode.jsonc',
  '.claude',
  '.mcp.json',
  '.git',
];

/** The tools that a role may never use, and so is not offered. */
export function toolsWithheldBy({ edit, shell }: Role): string[] {
  return [
    ...(edit ? [] : [EDIT_TOOL]),
    ...(shell === 'none' ? [SHELL_TOOL] : []),
    ...(shell === 'any' ? [] : [jobTool.name]),
  ];
}

/** If the role forbids a tool call, returns the end of the sentence "The role may not …". */
export function objectionTo(use: ToolUse, role: Role, contextFolder: string): string | undefined {
  if (isHalTool(use))
    return matchPermissionRules(role.permissions.filter(isHalTool), use) === 'deny'
      ? `use ${use.tool}`
      : undefined;
  const action = matchPermissionRules(role.permissions, use);

  if (use.tool === EDIT_TOOL && !role.edit) return 'edit files';
  if (use.tool === SHELL_TOOL && role.shell === 'none') return 'run a shell';
  if (action === 'deny') return 'do this';
  if (use.tool === EDIT_TOOL) return editDenialReason(use.subjects, role, contextFolder);
  if (use.tool === SHELL_TOOL)
    return role.shell === 'read' && !use.subjects.every((line) => readerMayRun(role, line))
      ? 'run a command that could write. It has cat, grep, head, ls, tail and wc, and git blame, diff, log, show and status, with plain words'
      : undefined;

  // A plugin's or an MCP server's tool may write anywhere.
  const isConfined = !role.edit || role.paths !== null;
  return isConfined && !HARMLESS_TOOLS.has(use.tool) && action === undefined ? `use ${use.tool}` : undefined;
}

/** Only rules that name a hal_ tool apply to it. Otherwise a rule that denies `*` would cancel `delegates`. */
function isHalTool({ tool }: { tool: string }): boolean {
  return tool.startsWith('hal_');
}

/** A read-only role may also run the commands that its own rules name, such as the tests. */
function readerMayRun({ permissions }: Role, line: string): boolean {
  const named = permissions.filter(({ tool, pattern }) => tool === SHELL_TOOL && pattern !== '*');
  return parseShellCommands(line).every(
    (command) => cannotWrite(command) || named.some((rule) => matchesCommand(rule, command)),
  );
}

function editDenialReason(paths: string[], role: Role, contextFolder: string): string | undefined {
  if (paths.some((path) => PROTECTED_PATHS.some((setting) => coversPath(setting, path.toLowerCase()))))
    return "edit roles, or the harness's or git's own files";
  if (role.paths === null) return undefined;

  const editable = [...role.paths, contextFolder];
  const isEditable = (path: string): boolean =>
    !path.startsWith('/') && editable.some((one) => coversPath(one, path));
  return paths.length > 0 && paths.every(isEditable) ? undefined : `edit outside ${role.paths.join(', ')}`;
}
