// What a role lets a session do.
import { coversPath } from '../input/wildcards.js';
import { EDIT_TOOL, judgeUse, SHELL_TOOL, type ToolUse } from '../permissions/rules.js';
import { commandsIn, onlyReads } from '../permissions/shell.js';
import { jobTool } from '../tools.js';
import { PROJECT_ROLE_FOLDERS, type Role } from './role.js';

/** A subagent is under its session's role, so `task` is among them. The last two are asks, and no tools. */
const HARMLESS = new Set(
  'read glob grep list lsp skill webfetch websearch codesearch question task todoread todowrite invalid external_directory doom_loop'.split(
    ' ',
  ),
);

/** Whoever can write these can give a later session any power. */
const SETTINGS = [
  ...PROJECT_ROLE_FOLDERS,
  '.opencode',
  'opencode.json',
  'opencode.jsonc',
  '.claude',
  '.mcp.json',
  '.git',
];

/** The tools, and kinds of tool, that a role has no use of at all. */
export function withheldBy({ edit, shell }: Role): string[] {
  return [
    ...(edit ? [] : [EDIT_TOOL]),
    ...(shell === 'none' ? [SHELL_TOOL] : []),
    ...(shell === 'any' ? [] : [jobTool.name]),
  ];
}

/** What a role forbids about a use of a tool, as in "The role may not …". */
export function objectionTo(use: ToolUse, role: Role, contextFolder: string): string | undefined {
  if (isHals(use))
    return judgeUse(role.permissions.filter(isHals), use) === 'deny' ? `use ${use.tool}` : undefined;
  const ruled = judgeUse(role.permissions, use);

  if (use.tool === EDIT_TOOL && !role.edit) return 'edit files';
  if (use.tool === SHELL_TOOL && role.shell === 'none') return 'run a shell';
  if (ruled === 'deny') return 'do this';
  if (use.tool === EDIT_TOOL) return objectionToEdit(use.subjects, role, contextFolder);
  if (use.tool === SHELL_TOOL)
    return role.shell === 'read' && !use.subjects.every((line) => onlyReads(line) || isNamedBy(role, line))
      ? 'run a command that could write. It has cat, grep, head, ls, tail and wc, and git blame, diff, log, show and status, with plain words'
      : undefined;

  // A plugin's or an MCP server's tool may write anywhere.
  const isConfined = !role.edit || role.paths !== null;
  return isConfined && !HARMLESS.has(use.tool) && ruled === undefined ? `use ${use.tool}` : undefined;
}

/** Only a rule that names them binds Hal's tools: `delegates` would mean nothing beside a rule for `*`. */
function isHals({ tool }: { tool: string }): boolean {
  return tool.startsWith('hal_');
}

/** A reader may also run the commands that its own rules allow or ask for by name, such as the tests. */
function isNamedBy({ permissions }: Role, line: string): boolean {
  const named = permissions.filter(({ tool, pattern }) => tool === SHELL_TOOL && pattern !== '*');
  const isNamed = (command: string): boolean =>
    judgeUse(named, { tool: SHELL_TOOL, subjects: [command] }) !== undefined;
  return !line.includes('`') && commandsIn(line).every((command) => isNamed(command) || onlyReads(command));
}

function objectionToEdit(paths: string[], role: Role, contextFolder: string): string | undefined {
  if (paths.some((path) => SETTINGS.some((setting) => coversPath(setting, path.toLowerCase()))))
    return "edit roles, or the harness's or git's own files";
  if (role.paths === null) return undefined;

  const open = [...role.paths, contextFolder];
  const isOpen = (path: string): boolean =>
    !path.startsWith('/') && open.some((one) => coversPath(one, path));
  return paths.length > 0 && paths.every(isOpen) ? undefined : `edit outside ${role.paths.join(', ')}`;
}
