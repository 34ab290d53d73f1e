// How an ACP agent is started for a run that has a sandbox.
import { delimiter, join } from 'node:path';
import { sha256 } from '../../../platform/hash.js';
import { shellQuote } from '../../../platform/shell.js';
import { enclose, type Sandbox, SANDBOX_FILES } from '../../sandbox/index.js';
import type { Bridge } from './bridge/index.js';
import type { AcpSessionRecord } from './session-log-store.js';
import type { AcpSettings } from './settings.js';

/**
 * Claude stays outside, with its keys. A hook of Hal's clears its file tools, and it puts a prefix before each command, hook and
 * MCP server that it starts. Hal's own are let past that, as a session could else end the hook that is to refuse it.
 */
function guardedFromOutside(
  settings: AcpSettings,
  sandbox: Sandbox,
  ownLines: string[],
  path: string,
): AcpSettings {
  const own = ownLines.map(shellQuote).join('|');
  const launcher = shellQuote(join(sandbox.folder, SANDBOX_FILES.command));
  const prefix = sandbox.write(
    `claude-${sha256(own, 16)}`,
    `#!/bin/sh\ncase $1 in ${own}) exec /bin/sh -c "$1" ;; esac\nexec ${launcher} bash -c "$1"\n`,
  );
  const env = {
    CLAUDE_CODE_SHELL_PREFIX: prefix,
    CLAUDE_CODE_SHELL: 'bash',
    // Each command leaves its last directory there.
    CLAUDE_CODE_TMPDIR: sandbox.tempFolder,
    PATH: [join(sandbox.folder, SANDBOX_FILES.shims), path].join(delimiter),
  };
  return { ...settings, env: { ...settings.env, ...env } };
}

/** Gives the settings with which the session's process is to be started. Its variables are among them. */
export function sandboxedSettings(
  settings: AcpSettings,
  record: AcpSessionRecord,
  sandbox: Sandbox | undefined,
  bridge: Bridge,
): AcpSettings {
  const env = { ...settings.env, ...record.variables };
  if (!sandbox) return { ...settings, env };
  if (record.guardsTools)
    return guardedFromOutside({ ...settings, env }, sandbox, bridge.linesOf(record.id), env.PATH ?? '');
  return { ...settings, ...enclose(sandbox, { command: settings.command, env }, bridge.filesOf(record.id)) };
}
