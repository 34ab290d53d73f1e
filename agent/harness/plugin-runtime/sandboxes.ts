import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isInside } from '../../../platform/paths.js';
import { SANDBOX_FILES } from '../../sandbox/files.js';
import type { ToolPolicy } from '../../sandbox/rules.js';
import { readEndpoint } from './agent-client.js';

/** The folder of a session's sandbox. For a subagent or a helper, it is that of the run which writes at `path`. */
export function sandboxAt(
  endpointFile: string,
  { sessionId = '', path }: { sessionId?: string | undefined; path?: string | undefined },
): string | undefined {
  const { sessions, sandboxes } = readEndpoint(endpointFile);
  const session = sessions[sessionId];
  if (session) return sandboxes.find(({ runId }) => runId === session.runId)?.folder;
  const around = sandboxes.filter(({ directory }) => path !== undefined && isInside(directory, path));
  return around.toSorted(
    (a, b) => b.directory.length - a.directory.length || Number(a.readOnly) - Number(b.readOnly),
  )[0]?.folder;
}

export function readToolPolicy(folder: string): ToolPolicy {
  return JSON.parse(readFileSync(join(folder, SANDBOX_FILES.policy), 'utf8'));
}
