import { lstatSync, readlinkSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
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

/** More than the system itself follows. */
const MOST_LINKS = 50;

export function kindOf(tool: string): string {
  return KINDS[tool] ?? tool;
}

/** Where a write would land. Unlike `realpath`, it also takes a file, or a link's target, that is not there yet. */
function followLinks(path: string, budget: { links: number } = { links: MOST_LINKS }): string {
  if (path === dirname(path)) return path;
  const here = join(followLinks(dirname(path), budget), basename(path));
  try {
    if (!lstatSync(here).isSymbolicLink() || budget.links-- <= 0) return here;
    return followLinks(resolve(dirname(here), readlinkSync(here)), budget);
  } catch {
    return here;
  }
}

/** What a call of one of opencode's tools acts on. A path inside the project is relative to it, and a link also stands for its target. */
export function toolUseOf(tool: string, args: Record<string, unknown>, directory: string): ToolUse {
  const texts = (...names: string[]): string[] =>
    names.map((name) => args[name]).filter((value) => typeof value === 'string');
  const patched = texts('patchText').flatMap((patch) =>
    [...patch.matchAll(PATCHED_PATH)].map(([, path = '']) => path.trim()),
  );

  const inProject = (path: string, top: string): string =>
    relative(top, path).startsWith('../') ? path : relative(top, path);
  const paths = [...texts('filePath'), ...patched]
    .map((path) => resolve(directory, path))
    .flatMap((path) => [inProject(path, directory), inProject(followLinks(path), followLinks(directory))]);
  const others = texts('subagent_type', 'command', 'url', 'pattern', 'query', 'name', 'role').slice(0, 1);
  return { tool: kindOf(tool), subjects: paths.length > 0 ? [...new Set(paths)] : others };
}
