import { lstatSync, readlinkSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import type { ToolUse } from '../../../protocol/permissions/rules.js';

/** Maps each harness's tool names to the kinds that permission rules use, which are opencode 1's. */
const KINDS = new Map(
  Object.entries({
    hal_job: 'bash',
    write: 'edit',
    multiedit: 'edit',
    patch: 'edit',
    apply_patch: 'edit',
    // opencode 2
    shell: 'bash',
    subagent: 'task',
    // Claude
    Bash: 'bash',
    Monitor: 'bash',
    Edit: 'edit',
    Write: 'edit',
    NotebookEdit: 'edit',
    Read: 'read',
    Glob: 'glob',
    Grep: 'grep',
    ToolSearch: 'list',
    WebFetch: 'webfetch',
    WebSearch: 'websearch',
    Agent: 'task',
    AskUserQuestion: 'question',
    Skill: 'skill',
    TodoWrite: 'todowrite',
  }),
);

/** Claude puts the MCP server's name before a tool's. */
const MCP_PREFIX = 'mcp__hal__';

export function toMcpName(tool: string): string {
  return tool.replace(/^hal_/, MCP_PREFIX);
}

export function fromMcpName(tool: string): string {
  return tool.startsWith(MCP_PREFIX) ? `hal_${tool.slice(MCP_PREFIX.length)}` : tool;
}

/** The argument that each kind of tool acts on, so that an ignored argument cannot satisfy a rule. */
const SUBJECT_KEYS = new Map(
  Object.entries({
    bash: ['command'],
    task: ['subagent_type', 'agent'],
    webfetch: ['url'],
    websearch: ['query'],
    glob: ['pattern'],
    grep: ['pattern'],
    hal_delegate: ['role'],
  }),
);
const FILE_KINDS = new Set(['edit', 'read']);

const PATCHED_PATH = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.+)$/gm;

/** More symlinks than the OS follows. */
const MAX_LINKS = 50;

export function kindOf(tool: string): string {
  const name = fromMcpName(tool);
  return KINDS.get(name) ?? name;
}

export function toolsOfKind(kind: string): string[] {
  return [...KINDS].flatMap(([tool, its]) => (its === kind ? tool : []));
}

/** Where a write would land. Unlike `realpath`, it also takes a file, or a link's target, that is not there yet. */
function followLinks(path: string, budget: { links: number } = { links: MAX_LINKS }): string {
  if (path === dirname(path)) return path;
  const here = join(followLinks(dirname(path), budget), basename(path));
  try {
    if (!lstatSync(here).isSymbolicLink() || budget.links-- <= 0) return here;
    return followLinks(resolve(dirname(here), readlinkSync(here)), budget);
  } catch {
    return here;
  }
}

/** What a tool call acts on. Paths in the project are made relative, and a symlink also lists its target. */
export function toolUseOf(tool: string, args: Record<string, unknown>, directory: string): ToolUse {
  const texts = (...names: string[]): string[] =>
    names.map((name) => args[name]).filter((value) => typeof value === 'string');
  const kind = kindOf(tool);
  const own = SUBJECT_KEYS.get(kind);
  if (own) return { tool: kind, subjects: texts(...own) };

  const patched = texts('patchText').flatMap((patch) =>
    [...patch.matchAll(PATCHED_PATH)].map(([, path = '']) => path.trim()),
  );

  const inProject = (path: string, top: string): string =>
    relative(top, path).startsWith('../') ? path : relative(top, path);
  const paths = [...texts('filePath', 'file_path', 'notebook_path', 'path'), ...patched]
    .map((path) => resolve(directory, path))
    .flatMap((path) => [inProject(path, directory), inProject(followLinks(path), followLinks(directory))]);
  const others = FILE_KINDS.has(kind)
    ? []
    : texts('command', 'url', 'pattern', 'query', 'name', 'role').slice(0, 1);
  return { tool: kind, subjects: paths.length > 0 ? [...new Set(paths)] : others };
}
