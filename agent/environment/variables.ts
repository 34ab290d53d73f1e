import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join } from 'node:path';
import { expandPath, realPathOf } from '../../platform/paths.js';
import { isDirectory } from '../../platform/repository.js';
import type { ProjectSpec } from '../../protocol/environment/spec.js';
import { type Finding, finding } from './finding.js';

/** Where installs that need no root put their programs. */
const USER_PROGRAMS = ['.local/bin', '.cargo/bin'];

/** Such a variable names something that tools expect to find. Another path may be one that they make. */
const NAMES_AN_INSTALLATION = /(^|_)(HOME|ROOT|DIR|SDK|NDK)$/;

function expandHome(value: string): string {
  return /^~(\/|$)/.test(value) ? expandPath(value, '/') : value;
}

/** What a project's probes, sessions and jobs get on top of the agent's own environment. */
export function variablesOf(spec: ProjectSpec | null, inherited: NodeJS.ProcessEnv): Record<string, string> {
  if (spec === null) return {};
  const { PATH: ownPath = '', ...others } = spec.variables;
  const variables = Object.fromEntries(
    Object.entries(others).map(([name, value]) => [name, expandHome(value)]),
  );

  const folders = [
    ...ownPath.split(delimiter).map(expandHome).filter(isAbsolute),
    // So that the `java` which a session types is the one that Gradle uses.
    ...(variables.JAVA_HOME ? [join(variables.JAVA_HOME, 'bin')] : []),
    ...(inherited.PATH ?? '').split(delimiter),
    ...USER_PROGRAMS.map((folder) => join(inherited.HOME ?? homedir(), folder)),
  ];
  return { ...variables, PATH: [...new Set(folders)].filter(Boolean).join(delimiter) };
}

/** The folders that the manifest's variables name, as written and as their links lead. */
export function foldersOf(spec: ProjectSpec | null): string[] {
  const paths = Object.values(spec?.variables ?? {}).flatMap((value) =>
    value.split(delimiter).map(expandHome),
  );
  const folders = paths
    .filter((path) => isAbsolute(path) && isDirectory(path))
    .map((path) => expandPath(path, '/'));
  // A variable such as BASE_PATH=/ must not open the whole machine.
  return [...new Set(folders.flatMap((folder) => [folder, realPathOf(folder)]))].filter(
    (folder) => folder !== '/',
  );
}

export function checkVariables({ variables }: ProjectSpec): Finding[] {
  return Object.entries(variables).map(([name, written]) => {
    const about = { category: 'env_var', name, expected: written };
    const value = expandHome(written);
    const isOnePath = isAbsolute(value) && !value.includes(delimiter);
    if (!isOnePath || existsSync(value)) return finding(about, 'pass', value);

    return NAMES_AN_INSTALLATION.test(name)
      ? finding(about, 'fail', 'no such path', { lack: { package: name, suggestion: null } })
      : finding(about, 'warn', 'no such path');
  });
}
