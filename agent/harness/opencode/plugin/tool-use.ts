import { relative, resolve } from 'node:path';
import type { ToolUse } from '../../../../protocol/permissions/rules.js';

/** Rules name a kind of tool, as opencode's own do. */
const KINDS: Record<string, string> = {
  hal_job: 'bash',
  write: 'edit',
  multiedit: 'edit',
  patch: 'edit',
  apply_patch: 'edit',
};

const PATCHED_PATH = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.+)$/gm;

/** What a call of one of opencode's tools acts on. A path inside the project is relative to it. */
export function toolUseOf(tool: string, args: Record<string, unknown>, directory: string): ToolUse {
  const texts = (...names: string[]): string[] =>
    names.map((name) => args[name]).filter((value) => typeof value === 'string');
  const patched = texts('patchText').flatMap((patch) =>
    [...patch.matchAll(PATCHED_PATH)].map(([, path = '']) => path.trim()),
  );

  const paths = [...texts('filePath'), ...patched].map((path) => {
    const inProject = relative(directory, resolve(directory, path));
    return inProject.startsWith('../') ? resolve(directory, path) : inProject;
  });
  const others = texts('subagent_type', 'command', 'url', 'pattern', 'query', 'name').slice(0, 1);
  return { tool: KINDS[tool] ?? tool, subjects: paths.length > 0 ? paths : others };
}
