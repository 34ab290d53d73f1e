import { mkdirSync } from 'node:fs';
import { basename, delimiter, dirname, resolve } from 'node:path';
import { attempt } from '../../platform/attempt.js';
import { findOnPath } from '../../platform/files.js';
import { isInside, resolveRealPath } from '../../platform/paths.js';
import { shellQuote } from '../../platform/shell.js';
import { HARNESS_STATE } from './known-paths.js';
import { locate, rulesOf, withPinnedFolders } from './policy.js';
import type { Rule } from './rules.js';
import type { Sandbox } from './sandbox.js';

interface Launch {
  command: string[];
  env: NodeJS.ProcessEnv;
}

/**
 * Puts an ACP agent whose tools Hal cannot guard into a sandbox as a whole, with its keys and its state. The shells that it finds
 * take those from its commands.
 */
export function enclose(sandbox: Sandbox, { command, env }: Launch, readable: string[]): Launch {
  const entries = Object.entries(HARNESS_STATE).filter(([word]) => command.join(' ').includes(word));
  const state = locate(
    entries.flatMap(([, paths]) => paths),
    [env],
  );
  for (const folder of state) attempt(() => mkdirSync(folder, { recursive: true }));

  // It may be installed where the sandbox does not see, as in /tmp.
  const [name = '', ...args] = command;
  const program = resolveRealPath(findOnPath(name, env.PATH) ?? resolve(name));
  const installation = /^.*?\/node_modules(?=\/)/.exec(program)?.[0] ?? program;
  const usual = sandbox.policyFor(sandbox.record.directory, sandbox.record.readOnly, [
    installation,
    ...readable,
  ]);
  const stateRules = rulesOf(state, 'write');
  const isState = ({ path }: Rule): boolean => stateRules.some((rule) => isInside(rule.path, path));
  const outer = {
    ...usual,
    rules: withPinnedFolders([...usual.rules.filter((rule) => !isState(rule)), ...stateRules]),
  };
  const inner = {
    ...usual,
    rules: withPinnedFolders([...rulesOf(state, 'read'), ...usual.rules.filter(isState)]),
  };

  const changes = sandbox.variableChanges;
  const [shell = ''] = ['bash', 'sh']
    .flatMap((one) => findOnPath(one, env.PATH) ?? [])
    .map((real) => {
      const ofCommands = { ...changes, added: { SHELL: real, PATH: env.PATH ?? '' }, gitConfig: {} };
      return sandbox.write(
        `shells/${basename(real)}`,
        sandbox.scriptOf(inner, 'nested', ofCommands, `set -- ${shellQuote(real)} "$@"`),
      );
    });
  return {
    command: [
      sandbox.write('harness', sandbox.scriptOf(outer, 'harness', { ...changes, withheld: [] })),
      program,
      ...args,
    ],
    env: { ...env, SHELL: shell, PATH: [dirname(shell), env.PATH].join(delimiter) },
  };
}
