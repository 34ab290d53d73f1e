import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { attempt } from '../../platform/attempt.js';
import { findOnPath, writeAtomically } from '../../platform/files.js';
import { sha256 } from '../../platform/hash.js';
import { isInside } from '../../platform/paths.js';
import { shellQuote } from '../../platform/shell.js';
import { type SandboxRefusal, SandboxSettings } from '../../protocol/sandbox.js';
import { ENDPOINT_FILE } from '../../protocol/tool-calls.js';
import { type Confinement, Namespaces, type SandboxBackend } from './backend.js';
import { SANDBOX_FILES, SANDBOX_VARIABLE } from './files.js';
import { gitFoldersOf, refRules } from './git-rules.js';
import { HARNESS_SETTINGS } from './known-paths.js';
import { refusalsIn } from './output-refusals.js';
import {
  type Host,
  machineRules,
  pathsIn,
  repositoryRules,
  rulesOf,
  withoutOpened,
  withPinnedFolders,
  type Workplace,
} from './policy.js';
import type { PathPolicy, Rule, ToolPolicy } from './rules.js';
import { findUnmountable, putBack, Unmountable } from './unmountable.js';
import {
  applyingLines,
  pnpmVariables,
  proxyVariables,
  type VariableChanges,
  withheldNames,
} from './variables.js';

const MB = 1024 * 1024;
const KILLED = 137;

export const SandboxRecord = z.object({
  runId: z.string(),
  project: z.string(),
  directory: z.string(),
  /** The project's own directory. */
  checkout: z.string(),
  /** Its sessions may not change the directory. */
  readOnly: z.boolean(),
  /** The one that it may move. */
  branch: z.string().nullable(),
  settings: SandboxSettings,
  gitConfig: z.record(z.string(), z.string()),
  unmountable: Unmountable,
  /** Where its domain proxy listens. */
  proxyPort: z.number(),
  namespaces: Namespaces,
});
export type SandboxRecord = z.infer<typeof SandboxRecord>;

export interface SandboxDeps {
  backend: SandboxBackend;
  host: Host;
  /** The program that git runs in place of gpg. */
  signer: string;
  /** The project's own variables, which are never withheld, and the folders that they name. */
  environmentOf(project: string): { names: string[]; folders: string[] };
  onRefused(refusal: SandboxRefusal, record: SandboxRecord): void;
}

/** One run's sandbox. It writes the scripts through which the run's processes start. */
export class Sandbox {
  /** Its processes can read this one. */
  readonly folder: string;
  readonly tempFolder: string;
  private readonly written = new Map<string, string>();

  constructor(
    readonly record: SandboxRecord,
    root: string,
    private readonly deps: SandboxDeps,
  ) {
    [this.folder, this.tempFolder] = [join(root, 'scripts'), join(root, 'tmp')];
  }

  get endpointFile(): string {
    return join(this.folder, ENDPOINT_FILE);
  }

  /** The files that it may not make. */
  get forbiddenPaths(): string[] {
    return Object.entries(this.record.unmountable).flatMap(([path, target]) => (target === null ? path : []));
  }

  /** Call before its first process. */
  noteUnmountable(): void {
    const { directory } = this.record;
    const workplace = this.workplace(directory, false);
    const ofGit = ['commondir', 'config.worktree', 'hooks', 'config'].map((name) =>
      join(gitFoldersOf(directory).own, name),
    );
    const guarded = withoutOpened(
      [...pathsIn(HARNESS_SETTINGS, [directory], this.deps.host), ...ofGit].map((path) => ({ path })),
      workplace,
      this.deps.host,
    );
    this.record.unmountable = findUnmountable(
      guarded.map(({ path }) => path),
      [join(directory, '.claude')],
    );
  }

  putBackUnmountable(): void {
    const { unmountable, directory } = this.record;
    for (const refusal of putBack(unmountable, join(gitFoldersOf(directory).own, 'hal/refused')))
      this.refused(refusal);
  }

  get variableChanges(): VariableChanges {
    const { settings, project, directory, gitConfig, proxyPort } = this.record;
    const { backend, host } = this.deps;
    const passed = [...settings.pass_env, ...this.deps.environmentOf(project).names];
    return {
      withheld: withheldNames(host.environments, passed),
      added: {
        [SANDBOX_VARIABLE]: this.folder,
        TMPDIR: backend.replacesTmp ? '/tmp' : this.tempFolder,
        ...pnpmVariables(directory, host),
        ...(settings.network === 'open' ? {} : proxyVariables(proxyPort)),
      },
      gitConfig: {
        ...gitConfig,
        'gpg.format': 'openpgp',
        'gpg.openpgp.program': join(this.folder, SANDBOX_FILES.signer),
        // It would have to rewrite the refs of others.
        'maintenance.auto': 'false',
        'gc.auto': '0',
      },
    };
  }

  /** Brings the scripts up to date with the files that exist now. */
  refresh(): void {
    this.putBackUnmountable();
    const { directory, readOnly } = this.record;
    const policy = this.policyFor(directory, readOnly);
    const helper = shellQuote(join(this.folder, SANDBOX_FILES.helper));
    const signer = [process.execPath, this.deps.signer, this.endpointFile].map(shellQuote).join(' ');

    mkdirSync(this.tempFolder, { recursive: true, mode: 0o700 });
    this.write(
      SANDBOX_FILES.policy,
      JSON.stringify({ ...policy, network: this.record.settings.network } satisfies ToolPolicy),
    );
    this.write(SANDBOX_FILES.command, this.scriptOf(policy, 'command'));
    this.write(SANDBOX_FILES.helper, this.scriptOf(policy, 'helper'));
    this.write(SANDBOX_FILES.signer, `#!/bin/sh\nexec ${signer} "$@"\n`);
    // For a harness that looks at the repository by itself.
    const git = shellQuote(findOnPath('git') ?? 'git');
    this.write(
      `${SANDBOX_FILES.shims}/git`,
      `#!/bin/sh\n[ -n "$${SANDBOX_VARIABLE}" ] && exec ${git} "$@"\nexec ${helper} ${git} "$@"\n`,
    );
  }

  /** What precedes a job's command. Only a session's own job is bound by its role. */
  jobPrefix(directory: string, isSessions: boolean): string[] {
    const readOnly = isSessions && this.record.readOnly;
    return [
      this.write(
        `job-${sha256(`${readOnly} ${directory}`, 16)}`,
        this.scriptOf(this.policyFor(directory, readOnly), 'command'),
      ),
    ];
  }

  /** What precedes Hal's own git. Unless it runs hooks, it has to move any ref, and to see the files in the workspace that sessions do not. */
  gitPrefix(
    directory: string,
    { runsHooks, scratch = [] }: { runsHooks: boolean; scratch?: string[] },
  ): string[] {
    const workplace = this.workplace(directory, false);
    const isWorkFile = ({ path, fixed }: Rule): boolean =>
      fixed === undefined && path !== directory && isInside(directory, path);
    const rules = runsHooks
      ? this.rulesFor(directory, false).filter(
          ({ path }) => !pathsIn(HARNESS_SETTINGS, [directory], this.deps.host).includes(path),
        )
      : [
          ...machineRules(workplace, this.deps.host).filter((rule) => !isWorkFile(rule)),
          ...repositoryRules(workplace),
        ];
    const script = this.scriptOf(this.policyOf([...rules, ...rulesOf(scratch, 'write')]), 'helper');
    mkdirSync(this.tempFolder, { recursive: true, mode: 0o700 });
    // With a mount for each branch, the script can be too long for an argument.
    return runsHooks
      ? [this.write(`git-${sha256(`${scratch.length} ${directory}`, 16)}`, script)]
      : ['/bin/sh', '-c', script, 'hal-sandbox'];
  }

  /** The rules for a process that works in `directory`: the run's own, a copy for verify, or where its gates run. */
  policyFor(directory: string, readOnly: boolean, readable: string[] = []): PathPolicy {
    return this.policyOf(this.rulesFor(directory, readOnly, readable));
  }

  noteOutput(output: string): void {
    const { directory, readOnly } = this.record;
    let policy: PathPolicy | undefined;
    for (const refusal of refusalsIn(
      output,
      directory,
      () => (policy ??= this.policyFor(directory, readOnly)),
    ))
      this.refused(refusal);
  }

  refused(refusal: SandboxRefusal): void {
    this.deps.onRefused(refusal, this.record);
  }

  enforceMemoryLimit(): void {
    const { settings, namespaces } = this.record;
    if (settings.memory_mb === null) return;
    const processes = this.deps.backend.memoryOf(namespaces);
    const [largest] = processes.toSorted((a, b) => b.bytes - a.bytes);
    if (!largest || processes.reduce((sum, { bytes }) => sum + bytes, 0) <= settings.memory_mb * MB) return;
    attempt(() => process.kill(largest.pid, 'SIGKILL'));
    this.refused({
      subject: `use over ${settings.memory_mb} MB, so ${largest.name} was ended`,
      setting: 'sandbox.memory_mb',
    });
  }

  write(name: string, text: string): string {
    const file = join(this.folder, name);
    if (this.written.get(name) !== text) writeAtomically(file, text, 0o700);
    this.written.set(name, text);
    return file;
  }

  private rulesFor(directory: string, readOnly: boolean, readable: string[] = []): Rule[] {
    const { host } = this.deps;
    const { checkout, branch } = this.record;
    const workplace = this.workplace(directory, readOnly, readable);
    const guards = [
      ...repositoryRules(workplace),
      ...workplace.writable.flatMap((folder) => refRules(folder, branch, folder === checkout)),
      ...rulesOf(pathsIn(HARNESS_SETTINGS, workplace.writable, host), 'read').filter(({ path }) =>
        workplace.writable.some((folder) => isInside(folder, path)),
      ),
    ];
    return [
      ...machineRules(workplace, host),
      ...rulesOf(readOnly ? [directory] : [], 'read', 'its role only reads'),
      ...withoutOpened(guards, workplace, host),
    ];
  }

  /** A copy for verify may link to the large folders of the run's directory. */
  private workplace(directory: string, readOnly: boolean, more: string[] = []): Workplace {
    const { settings, checkout, project, directory: own } = this.record;
    return {
      settings,
      writable: readOnly ? [] : [...new Set([directory, ...(this.record.readOnly ? [] : [own])])],
      readable: [
        own,
        checkout,
        this.folder,
        this.deps.signer,
        ...this.deps.environmentOf(project).folders,
        ...more,
      ],
    };
  }

  private policyOf(rules: Rule[]): PathPolicy {
    const { tempFolder } = this;
    const { replacesTmp } = this.deps.backend;
    return {
      rules: withPinnedFolders([...rules, { path: tempFolder, access: 'write' }]),
      tempFolder,
      replacesTmp,
    };
  }

  scriptOf(
    policy: PathPolicy,
    role: Confinement['role'],
    changes: VariableChanges = this.variableChanges,
    first: string = '',
  ): string {
    const { settings, namespaces } = this.record;
    const line = this.deps.backend.commandLine({
      ...policy,
      role,
      namespaces,
      isNetworkOpen: settings.network === 'open',
    });
    const notice = `The command was killed. The sandbox ends the largest process of a run that uses over ${settings.memory_mb} MB.`;
    const ending =
      settings.memory_mb === null || role !== 'command'
        ? [`exec ${line}`]
        : [line, 'status=$?', `[ $status = ${KILLED} ] && echo ${shellQuote(notice)} >&2`, 'exit $status'];
    return ['#!/bin/sh', first, ...applyingLines(changes), ...ending, ''].join('\n');
  }
}
