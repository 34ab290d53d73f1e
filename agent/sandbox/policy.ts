// Turns a project's settings into the rules of one sandbox.
import { existsSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { attempt } from '../../platform/attempt.js';
import { findOnPath } from '../../platform/files.js';
import {
  cacheFolder,
  defaultFoldersOfHal,
  isInside,
  packageFile,
  resolveRealPath,
} from '../../platform/paths.js';
import type { AgentConfig } from '../../protocol/config/agent.js';
import type { SandboxSettings } from '../../protocol/sandbox.js';
import { gitFoldersOf, gitSettingsRules, lendersOf } from './git-rules.js';
import * as known from './known-paths.js';
import { type Access, inOrderOfDepth, type Rule, ruleFor, TMP } from './rules.js';

const HALS_OWN = "it is Hal's own";

const XDG_FOLDERS = [
  ['.config/', 'XDG_CONFIG_HOME'],
  ['.cache/', 'XDG_CACHE_HOME'],
  ['.local/share/', 'XDG_DATA_HOME'],
  ['.local/state/', 'XDG_STATE_HOME'],
] as const;

/** What is the same for every sandbox of a node. */
export interface Host {
  /** The agent's environment first, then each harness's, which may have a home of its own. */
  environments: NodeJS.ProcessEnv[];
  /** The agent's config and data, and the default places of all of Hal's. */
  ownPaths: string[];
  /** The folders of Hal's programs, which sessions run. */
  programs: string[];
  replacesTmp: boolean;
}

export function hostOf(
  { harnesses }: AgentConfig,
  env: NodeJS.ProcessEnv,
  ownPaths: string[],
): Omit<Host, 'replacesTmp'> {
  return {
    environments: [env, ...Object.values(harnesses).map((harness) => ({ ...env, ...harness.env }))],
    ownPaths: [...ownPaths.map((path) => resolve(path)), ...defaultFoldersOfHal()],
    programs: [process.execPath, cacheFolder(), packageFile('')],
  };
}

export interface Workplace {
  settings: SandboxSettings;
  /** The checkouts that it may change. Relative paths in the settings start at each. */
  writable: string[];
  /** Checkouts and folders that it needs to read, wherever they lie. */
  readable: string[];
}

function realPathOf(path: string): string {
  return attempt(() => resolveRealPath(path)) ?? path;
}

export function rulesOf(paths: string[], access: Access, fixed?: string): Rule[] {
  return paths.map((path) => ({ path: realPathOf(path), access, fixed }));
}

function homeOf(env: NodeJS.ProcessEnv): string {
  return env.HOME || homedir();
}

/** Where the entries of a list in known-paths.ts are, in each home. */
export function locate(entries: string[], environments: NodeJS.ProcessEnv[]): string[] {
  const paths = environments.flatMap((env) =>
    entries.flatMap((entry) => {
      const [prefix = '', variable = ''] = XDG_FOLDERS.find(([start]) => `${entry}/`.startsWith(start)) ?? [];
      const moved = env[variable];
      return [resolve(homeOf(env), entry), ...(moved ? [resolve(moved, entry.slice(prefix.length))] : [])];
    }),
  );
  return [...new Set(paths)];
}

export function makeCaches(env: NodeJS.ProcessEnv): void {
  const wanted = known.PACKAGE_CACHES.flatMap(([program, folders]) =>
    findOnPath(program, env.PATH) ? folders : [],
  );
  // A run could else make these, and fill them.
  for (const folder of locate([...wanted, '.cache/hal-o-swarm', '.cache/opencode'], [env]))
    attempt(() => mkdirSync(folder, { recursive: true }));
}

export function pathsIn(
  entries: string[],
  directories: string[],
  { environments: [env = {}] }: Host,
): string[] {
  const expanded = entries.map((entry) => entry.replace(/^~(?=$|\/)/, () => homeOf(env)));
  return [...new Set(directories.flatMap((directory) => expanded.map((entry) => resolve(directory, entry))))];
}

/** Drops the guards of the paths that the project's `write` names, one by one. */
export function withoutOpened<Guard extends { path: string }>(
  guards: Guard[],
  { settings, writable }: Workplace,
  host: Host,
): Guard[] {
  const opened = pathsIn(settings.write, writable, host);
  return guards.filter(({ path }) => !opened.includes(path));
}

/** The rules that need no look at a repository. */
export function machineRules({ settings, writable, readable }: Workplace, host: Host): Rule[] {
  const { environments } = host;
  const named = (entries: string[]): string[] =>
    pathsIn(entries, [...writable, ...readable.slice(0, 1)], host);
  const present = (entries: string[]): string[] => locate(entries, environments).filter(existsSync);
  const ownRules = rulesOf([...host.ownPaths, ...settings.supervisorPaths], 'none', HALS_OWN);
  const isOwn = ({ path }: Rule): boolean => ownRules.some((own) => isInside(own.path, path));

  const defaults = inOrderOfDepth([
    ...rulesOf(host.replacesTmp ? [TMP] : [], 'write'),
    ...rulesOf(present(known.PACKAGE_CACHES.flatMap(([, folders]) => folders)), 'write'),
    ...rulesOf(present(known.READ_ONLY_IN_CACHES), 'read'),
    ...rulesOf(present([...known.CREDENTIALS, ...known.SOCKET_FOLDERS]), 'none'),
    ...rulesOf(present(known.READABLE), 'read'),
    ...ownRules,
  ]);
  // A home or a toolchain may lie in /tmp, or in a folder of Hal's.
  const toolchains = environments.flatMap((env) => [
    homeOf(env),
    ...(env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder)),
  ]);
  const revealed = rulesOf([...new Set([...toolchains, ...host.programs, ...readable])], 'read').filter(
    ({ path }) => {
      const rule = ruleFor(defaults, path);
      return rule.path !== path && (rule.path === TMP || rule.fixed !== undefined || readable.includes(path));
    },
  );

  const opened = [...rulesOf(named(settings.read), 'read'), ...rulesOf(named(settings.write), 'write')];
  const hidden = rulesOf(named(settings.hide), 'none');
  const isOverruled = ({ path, access }: Rule): boolean =>
    access !== 'none' && hidden.some((rule) => isInside(rule.path, path));
  return [
    ...[...defaults, ...revealed].filter((rule) => !isOverruled(rule)),
    ...rulesOf(writable, 'write'),
    // What is writable anyway needs no mount, under which git could not replace a file.
    ...opened.filter((rule) => !isOwn(rule) && !writable.some((folder) => isInside(folder, rule.path))),
    ...hidden,
    ...ownRules.filter(({ path }) => !writable.includes(path)),
  ];
}

/** Lets it use the git folders of its checkouts, and those from which they borrow. */
export function repositoryRules({ writable, readable }: Workplace): Rule[] {
  const commonOf = (directory: string): string => gitFoldersOf(directory).common;
  const checkouts = [...writable, ...readable].filter((directory) => existsSync(join(directory, '.git')));
  const lenders = checkouts
    .map(commonOf)
    .flatMap((folder) => [folder, ...lendersOf(join(folder, 'objects'))]);
  return [
    ...rulesOf(lenders, 'read'),
    ...rulesOf(
      writable.flatMap((directory) => Object.values(gitFoldersOf(directory))),
      'write',
    ),
    ...writable.flatMap((directory) => gitSettingsRules(directory)),
  ];
}

/**
 * A folder can be renamed with all that is mounted below it, and its name then be used anew. A mount point cannot, so
 * each writable folder on the way to a guarded path becomes one.
 */
export function withPinnedFolders(unordered: Rule[]): Rule[] {
  const rules = inOrderOfDepth(unordered);
  const pins = rules
    .filter(({ path, access }) => access !== 'write' && path !== '/' && existsSync(path))
    .flatMap(({ path }) => {
      const above = ruleFor(rules, dirname(path));
      const folders: string[] = [];
      for (let folder = dirname(path); folder !== above.path; folder = dirname(folder)) folders.push(folder);
      return above.access === 'write' && above.path !== TMP ? folders : [];
    });
  return inOrderOfDepth([...pins.map((path): Rule => ({ path, access: 'write' })), ...rules]);
}
