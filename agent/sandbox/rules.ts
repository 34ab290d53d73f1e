// What a sandbox lets a process do with each path. A harness's plugin has this file too, for the harness's file tools.
import { lstatSync, readlinkSync } from 'node:fs';
import { dirname, isAbsolute, join, relative } from 'node:path';
import { attempt } from '../../platform/attempt.js';
import { isInside } from '../../platform/paths.js';
import type { SandboxRefusal } from '../../protocol/sandbox.js';

const MAX_LINKS = 50;
export const TMP = '/tmp';

export type Access = 'none' | 'read' | 'write';

/** It holds for a real path and all below it, up to a deeper rule. With none, a path can be read. */
export interface Rule {
  path: string;
  access: Access;
  /** Why no setting can change it. */
  fixed?: string | undefined;
}

export interface PathPolicy {
  /** In order of depth, with one rule a path. */
  rules: Rule[];
  /** The run's private temporary folder. */
  tempFolder: string;
  /** Whether its processes see that as /tmp. */
  replacesTmp: boolean;
}

export type ToolPolicy = PathPolicy & { network: 'open' | string[] };

/** Of two rules for one path, the later wins. */
export function inOrderOfDepth(rules: Rule[]): Rule[] {
  const byPath = new Map(rules.map((rule) => [rule.path, rule]));
  return [...byPath.values()].toSorted((a, b) => a.path.length - b.path.length);
}

export function ruleFor(rules: Rule[], path: string): Rule {
  return rules.findLast((rule) => isInside(rule.path, path)) ?? { path: '/', access: 'read' };
}

/** Where a path of the sandbox is on the machine. */
function onHost({ rules, tempFolder, replacesTmp }: PathPolicy, path: string): string {
  const isPrivate = replacesTmp && ruleFor(rules, path).path === TMP;
  return isPrivate ? join(tempFolder, relative(TMP, path)) : path;
}

/** Follows links as a process in the sandbox would, also to a file that is not there yet. */
function followLinks(policy: PathPolicy, path: string): string {
  const parts = path.split('/');
  let [here, links] = ['/', 0];
  for (let part = parts.shift(); part !== undefined; part = parts.shift()) {
    const next = join(here, part);
    const file = onHost(policy, next);
    // The links in /proc lead to the files of whichever process reads them.
    const isLink = !isInside('/proc', next) && attempt(() => lstatSync(file).isSymbolicLink());
    if (!isLink) here = next;
    else if (++links > MAX_LINKS) return '/proc';
    else {
      const target = readlinkSync(file);
      parts.unshift(...target.split('/'));
      here = isAbsolute(target) ? '/' : dirname(next);
    }
  }
  return here;
}

/** `search` reads all that is below the path. */
export type Use = 'read' | 'write' | 'search';

export type Ruling = { hostPath: string; refusal?: undefined } | { refusal: SandboxRefusal };

/** Whether an absolute path may be used, and where it leads for a process that is outside the sandbox. */
export function judgePath(policy: PathPolicy, path: string, use: Use): Ruling {
  const real = followLinks(policy, path);
  const { rules } = policy;
  const isPseudo = ['/proc', '/dev'].some((folder) => isInside(folder, real));
  const hiddenBelow =
    use === 'search' && rules.find((rule) => rule.access === 'none' && isInside(real, rule.path));
  const rule: Rule = isPseudo
    ? { path: real, access: 'none', fixed: 'it is no file' }
    : hiddenBelow || ruleFor(rules, real);
  if (rule.access === 'write' || (rule.access === 'read' && use !== 'write'))
    return { hostPath: onHost(policy, real) };

  const [verb, target] = use === 'write' ? ['write', real] : ['read', hiddenBelow ? rule.path : real];
  const subject = `${verb} ${target}${rule.fixed ? `, as ${rule.fixed}` : ''}`;
  return { refusal: { subject, setting: rule.fixed ? null : `sandbox.${verb}` } };
}

/** For the model. */
export function explainRefusal({ subject, setting }: SandboxRefusal): string {
  const remedy = setting
    ? ` If the goal needs it, report that you are blocked: a person can allow it in ${setting}.`
    : '';
  return `The sandbox does not let this run ${subject}. Do not try to get around it.${remedy}`;
}
