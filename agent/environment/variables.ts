import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import { expandPath, resolveRealPath } from '../../platform/paths.js';
import { isDirectory } from '../../platform/repository.js';
import type { ProjectSpec } from '../../protocol/environment/spec.js';
import { type Finding, finding } from './finding.js';

/** Where installs that need no root put their programs. */
const USER_PROGRAMS = ['.local/bin', '.cargo/bin'];

/** These name a path that must exist. Other variables may name one that a tool will create. */
const INSTALL_PATH_NAME = /(^|_)(HOME|ROOT|DIR|SDK|NDK)$/;

/** As `$HOME/sdk` or `/home/${USER}`. */
const PATH_WITH_VARIABLE = /^\$\{?\w+\}?\/|^\/\S*\$\{?\w/;

const LITERAL = 'values are literal, but for a leading ~';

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

/** The folders that the manifest's variables name, both as written and with symlinks resolved. */
export function foldersOf(spec: ProjectSpec | null): string[] {
  const paths = Object.values(spec?.variables ?? {}).flatMap((value) =>
    value.split(delimiter).map(expandHome),
  );
  const folders = paths
    .filter((path) => isAbsolute(path) && isDirectory(path))
    .map((path) => expandPath(path, '/'));
  // A variable such as BASE_PATH=/ must not open the whole machine.
  return [...new Set(folders.flatMap((folder) => [folder, resolveRealPath(folder)]))].filter(
    (folder) => folder !== '/',
  );
}

export function checkVariables({ variables }: ProjectSpec, directory: string): Finding[] {
  return Object.entries(variables).map(([name, written]) => checkVariable(name, written, directory));
}

function checkVariable(name: string, written: string, directory: string): Finding {
  const subject = { category: 'env_var', name, expected: written };
  const value = expandHome(written);
  const entries = written.split(delimiter).map(expandHome);
  const isInstallation = INSTALL_PATH_NAME.test(name);
  const ignored = name === 'PATH' ? entries.filter((entry) => entry !== '' && !isAbsolute(entry)) : [];
  if (ignored.length > 0)
    return finding(subject, 'warn', `${ignored.join(', ')} is left out, as it is not absolute; ${LITERAL}`);
  if (existsSync(resolve(directory, value))) return finding(subject, 'pass', value);

  // No install can fix this, so it is not a need.
  if (entries.some((entry) => PATH_WITH_VARIABLE.test(entry)) || (isInstallation && value.startsWith('$')))
    return finding(subject, isInstallation ? 'fail' : 'warn', `no such path; ${LITERAL}`);
  if (entries.length > 1) return finding(subject, 'pass', value);

  if (isAbsolute(value))
    return isInstallation
      ? finding(subject, 'fail', 'no such path', { missing: { package: name, suggestion: null } })
      : finding(subject, 'warn', 'no such path');
  // Only a warning, as a build may make it. COMPILE_SDK=34 is no path at all.
  const isPath = isInstallation && (value.includes('/') || name.endsWith('HOME'));
  return isPath
    ? finding(subject, 'warn', `no such path in the project; ${LITERAL}`)
    : finding(subject, 'pass', value);
}
