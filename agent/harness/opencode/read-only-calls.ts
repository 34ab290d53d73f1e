import { parseShellCommands } from '../../../protocol/permissions/shell-parser.js';
import { looksReadOnly } from '../../../protocol/permissions/shell.js';
import { kindOf } from '../plugin-runtime/tool-use.js';

const READING_TOOLS = new Set(['read', 'glob', 'grep', 'list']);

export const OUTSIDE_PERMISSION = 'external_directory';

/** The outside folders that the calls only read, or undefined. opencode uses one permission for reads and writes there. */
export function foldersReadBy(
  calls: { tool: string; input: Record<string, unknown> }[],
  patterns: string[],
): string[] | undefined {
  const onlyReads = calls.every(
    ({ tool, input }) =>
      READING_TOOLS.has(tool) || (kindOf(tool) === 'bash' && isReadOnlyCommand(input.command)),
  );
  return calls.length > 0 && onlyReads ? patterns.map((pattern) => pattern.replace(/\/\*$/, '')) : undefined;
}

function isReadOnlyCommand(line: unknown): boolean {
  return (
    typeof line === 'string' &&
    parseShellCommands(line).every((command) => looksReadOnly(command) && !command.text.startsWith('git '))
  );
}
