// A harness's own tools run outside the sandbox, so each call is held to the sandbox's rules by the real paths that it names.
import { dirname, join, resolve } from 'node:path';
import { expandPath, isInside } from '../../../platform/paths.js';
import { isListedDomain } from '../../../protocol/sandbox-domains.js';
import type { SandboxRefusal } from '../../../protocol/sandbox.js';
import { judgePath, type ToolPolicy, type Use } from '../../sandbox/rules.js';
import { kindOf, PATCHED_PATH, PATH_KEYS } from './tool-use.js';

const USES = new Map<string, Use>([
  ['edit', 'write'],
  ['read', 'read'],
  ['lsp', 'read'],
  ['bash', 'read'],
  ['grep', 'search'],
  ['glob', 'search'],
  ['list', 'search'],
]);

/** A harness puts these in the model's context, from each folder in which it reads. */
const INSTRUCTION_FILES = ['AGENTS.md', 'CLAUDE.md', 'CLAUDE.local.md', 'CONTEXT.md'];

type Args = Record<string, unknown>;

/** The links among the instruction files of a folder, and of those above it up to `directory`, that lead to what is hidden. */
export function refusalsOfInstructionFiles(
  policy: ToolPolicy,
  directory: string,
  folder: string = directory,
): SandboxRefusal[] {
  if (!isInside(directory, folder)) return [];
  const here = INSTRUCTION_FILES.flatMap(
    (name) => judgePath(policy, join(folder, name), 'read').refusal ?? [],
  );
  return folder === directory
    ? here
    : [...here, ...refusalsOfInstructionFiles(policy, directory, dirname(folder))];
}

function refusalOfWeb(kind: string, { url }: Args, { network }: ToolPolicy): SandboxRefusal[] {
  if (network === 'open' || !['webfetch', 'websearch', 'codesearch'].includes(kind)) return [];
  const host = typeof url === 'string' && URL.canParse(url) ? new URL(url).hostname : 'a search engine';
  return isListedDomain(network, host) ? [] : [{ subject: `reach ${host}`, setting: 'sandbox.network' }];
}

/** Gives the arguments that have to change, such as a path in the run's private /tmp, and what is refused. */
export function confineToolCall(
  policy: ToolPolicy,
  directory: string,
  tool: string,
  args: Args,
): { changes: Args; refusals: SandboxRefusal[] } {
  const kind = kindOf(tool);
  const [use, refusals] = [USES.get(kind), refusalOfWeb(kind, args, policy)];
  if (!use) return { changes: {}, refusals };

  const confine = (written: string): string => {
    const path = expandPath(written.trim(), directory);
    // In its own directory opencode searches with a program, which starts in the sandbox. Claude's does not.
    const ruling = judgePath(
      policy,
      path,
      use === 'search' && tool !== 'Grep' && isInside(directory, path) ? 'read' : use,
    );
    if (ruling.refusal) refusals.push(ruling.refusal);
    else if (kind === 'read')
      refusals.push(...refusalsOfInstructionFiles(policy, directory, dirname(ruling.hostPath)));
    // The harness must come to the same file as this check.
    const isPlain =
      !ruling.refusal && ruling.hostPath === resolve(directory, written) && !written.includes('..');
    return isPlain || ruling.refusal ? written : ruling.hostPath;
  };

  const changes: Args = {};
  if (use === 'search' && args.path === undefined) confine(directory);
  for (const [key, value] of Object.entries(args)) {
    if (typeof value !== 'string') continue;
    const confined =
      key === 'patchText'
        ? value.replace(
            PATCHED_PATH,
            (line, path: string) => `${line.slice(0, -path.length)} ${confine(path.trim())}`,
          )
        : [...PATH_KEYS, 'workdir'].includes(key)
          ? confine(value)
          : value;
    if (confined !== value) changes[key] = confined;
  }
  return { changes, refusals };
}
