import { existsSync } from 'node:fs';
import type { ProjectManifest } from '../../protocol/environment/manifest.js';
import type { ProjectSpec } from '../../protocol/environment/spec.js';
import { messageOf } from '../../protocol/errors.js';
import { oneLine } from '../../protocol/text.js';
import type { KeyPath, Problem } from '../config/problems.js';
import { readTextIfPresent } from '../files.js';
import { packageFile } from '../paths.js';
import { renderTemplate } from './template.js';

const DEFAULT_TEMPLATE = 'templates/AGENT.md';

const OPTIONAL_VARIABLES = {
  project_description: '',
  scope_description: '',
  excluded_projects: '',
  tech_stack: '',
  interface_docs: [],
};

/** A spec must fit in one WebSocket frame, and so must a patch of its AGENT.md. */
const MAX_SPEC_BYTES = 700_000;
const MAX_AGENT_MD_BYTES = 100_000;

/** Reads a file beside the manifest. Returns undefined if it is missing, and throws if it is unusable. */
export type ReadTemplate = (path: string) => string | undefined;

/** A document may come from the project's repository instead, and Hal ships defaults for some templates. */
export function isOptionalTemplate(path: string): boolean {
  return path.startsWith('templates/docs/') || existsSync(packageFile(path));
}

/** Builds one project's spec from its manifest entry and templates. Errors are collected in `problems`. */
export class SpecBuilder {
  readonly problems: Problem[] = [];

  constructor(
    private readonly project: string,
    private readonly entry: ProjectManifest,
    private readonly readTemplate: ReadTemplate,
  ) {}

  build(): ProjectSpec {
    const { runtime, tools, native_libs, env_vars, agent_config, git, min_free_disk_gb, install } =
      this.entry;
    const { android_sdk: sdk, ...runtimes } = runtime;
    const spec = {
      runtimes,
      androidSdk: sdk ? { compileSdk: sdk.compile_sdk ?? null, buildTools: sdk.build_tools ?? null } : null,
      tools: [...new Set(tools)],
      nativeLibs: [...new Set(native_libs)],
      variables: env_vars,
      minFreeDiskGb: min_free_disk_gb ?? null,
      remote: git.remote ?? null,
      branch: git.branch ?? null,
      contextFolder: agent_config.context_dir,
      agentMd: this.agentMd(),
      docs: this.docNames().map((name, index) => this.doc(name, index)),
      hooks: [...new Set(git.hooks)].map((name, index) => this.hook(name, index)),
      install,
    };
    if (Buffer.byteLength(JSON.stringify(spec)) > MAX_SPEC_BYTES)
      this.report([], 'is over 700 kB with its documents and hooks. Keep large documents in the repository');
    return spec;
  }

  private docNames(): string[] {
    return [...new Set(this.entry.agent_config.required_docs.map((name) => name.replace(/^docs\//, '')))];
  }

  private doc(name: string, index: number): ProjectSpec['docs'][number] {
    return {
      name,
      content: this.read(`templates/docs/${name}`, ['agent_config', 'required_docs', index]) ?? null,
    };
  }

  /** Converts CRLF, because a script whose shebang line ends in a carriage return does not run. */
  private hook(name: string, index: number): ProjectSpec['hooks'][number] {
    const content = this.readRequired(`templates/hooks/${name}`, ['git', 'hooks', index]);
    return { name, content: content.replaceAll('\r\n', '\n') };
  }

  private agentMd(): string {
    const { 'AGENT.md': path = DEFAULT_TEMPLATE, context_dir, variables } = this.entry.agent_config;
    const key = ['agent_config', 'AGENT.md'];
    const template = this.readRequired(path, key);
    const given = { project_name: this.project, context_dir, required_docs: this.docNames() };

    try {
      const { text, missing } = renderTemplate(template, { ...OPTIONAL_VARIABLES, ...given, ...variables });
      for (const { name, line } of missing)
        this.report(['agent_config', 'variables'], `lacks "${name}", which ${path} uses on line ${line}`);
      if (Buffer.byteLength(text) > MAX_AGENT_MD_BYTES) this.report(key, `gives over 100 kB from ${path}`);
      return text;
    } catch (error) {
      this.report(key, `names ${path}, which is not a usable template: ${oneLine(messageOf(error), 300)}`);
      return '';
    }
  }

  /** Reads the file beside the manifest, else Hal's built-in one of that name. */
  private readRequired(path: string, key: KeyPath): string {
    const text = this.read(path, key) ?? readTextIfPresent(packageFile(path));
    if (text === undefined) this.report(key, `needs ${path} beside the manifest, and there is no such file`);
    return text ?? '';
  }

  private read(path: string, key: KeyPath): string | undefined {
    try {
      return this.readTemplate(path);
    } catch (error) {
      this.report(key, `needs ${path}, which cannot be used: ${messageOf(error)}`);
      return '';
    }
  }

  private report(key: KeyPath, complaint: string): void {
    this.problems.push({ path: ['projects', this.project, ...key], complaint });
  }
}
