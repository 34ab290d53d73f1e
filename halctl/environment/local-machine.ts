import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, join } from 'node:path';
import { compareAgentMd, Masker, ProjectSpecs, surveyProject } from '../../agent/environment/index.js';
import { findIfPresent } from '../../platform/config/index.js';
import { ManifestFile } from '../../platform/manifest/index.js';
import { expandPath } from '../../platform/paths.js';
import { resolveRepository } from '../../platform/repository.js';
import type { ManifestRevision } from '../../protocol/commands/index.js';
import type { ManifestBundle } from '../../protocol/environment/manifest.js';
import { AgentMdFile, type Choice, notInManifest, type Site } from '../../protocol/environment/operations.js';
import { EnvReport } from '../../protocol/environment/report.js';
import type { ProjectSpec } from '../../protocol/environment/spec.js';
import { HalError } from '../../protocol/errors.js';
import { didYouMean, matchName } from '../../protocol/text.js';
import { usageError } from '../errors.js';
import { findLocalAgent } from '../local/agent.js';

export interface LocalFiles {
  config?: string | undefined;
  manifest?: string | undefined;
}

interface Project {
  name: string;
  directory: string;
}

type SpecLookup = (project: string) => ProjectSpec | null;

/** This machine's projects and their specs, for the environment commands in local mode. */
export class LocalMachine {
  private constructor(
    private readonly name: string,
    /** Null if there is no agent config. The current directory is then the only project. */
    private readonly projects: Project[] | null,
    readonly specOf: SpecLookup,
    private readonly bundle: ManifestBundle | undefined,
  ) {}

  static async open({ config, manifest }: LocalFiles): Promise<LocalMachine> {
    const { agent, dataFolder } = await findLocalAgent(config);
    const { specOf, bundle } = findSpecs(manifest, dataFolder);
    return new LocalMachine(agent?.name ?? hostname(), agent?.projects ?? null, specOf, bundle);
  }

  manifest(revision: number | undefined): ManifestRevision {
    if (this.bundle && revision === undefined) return { ...this.bundle, revision: 0 };
    throw usageError(
      'Only a supervisor keeps revisions of the manifest.',
      'Name one, or name a file with --manifest.',
    );
  }

  async sites({ node, project }: Choice): Promise<Site[]> {
    if (node !== undefined && node !== this.name)
      throw usageError(
        `This machine is ${this.name}, and only a supervisor can reach ${node}.`,
        'Leave out --node, or name a supervisor.',
      );

    const projects = this.projects ?? [this.requireInManifest(await projectInCwd(project))];
    const names = projects.map(({ name }) => name);
    const wanted = project === undefined ? undefined : matchName(project, names);
    if (project !== undefined && wanted === undefined) {
      const hint = didYouMean(project, names) ?? `It has ${names.join(', ') || 'none'}.`;
      throw new HalError('unknown_project', `This machine has no project "${project}".`, hint);
    }
    return projects
      .filter(({ name }) => name === (wanted ?? name))
      .map(({ name, directory }) => this.createSite(name, directory));
  }

  /** The matching sites that have a manifest entry, and so an AGENT.md. */
  async sitesInManifest(filter: Choice): Promise<Site[]> {
    const sites = (await this.sites(filter)).filter(({ project }) => this.specOf(project) !== null);
    if (sites.length === 0 && filter.project !== undefined) throw notInManifest(filter.project);
    return sites;
  }

  /** Throws for a name that the manifest lacks, which would otherwise be checked against nothing and be `ready`. */
  private requireInManifest({ name, directory }: Project): Project {
    const names = Object.keys(this.bundle?.projects ?? {}).map((known) => known.normalize());
    const found = matchName(name, names) ?? name;
    if (this.specOf(found) !== null) return { name: found, directory };

    const choices = names.length > 0 ? ` It has ${names.join(', ')}.` : '';
    const hint = `${didYouMean(name, names) ?? choices} Name this folder's entry with --project.`.trim();
    throw new HalError('unknown_project', `The manifest has no project "${name}".`, hint);
  }

  private createSite(project: string, directory: string): Site {
    const [node, spec] = [this.name, this.specOf(project)];
    // Masks secrets as the agent does in its responses.
    const masker = new Masker(process.env, '');
    return {
      node,
      project,
      async survey(order) {
        const { report, applied } = await surveyProject({ directory, spec, env: process.env }, order);
        const masked = EnvReport.parse(masker.data(report));
        return { check: { project, node, at: new Date().toISOString(), ...masked }, applied };
      },
      async readAgentMd() {
        if (spec === null) throw notInManifest(project);
        return AgentMdFile.parse(masker.data(compareAgentMd(directory, spec.agentMd)));
      },
    };
  }
}

async function projectInCwd(name: string | undefined): Promise<Project> {
  try {
    const directory = await resolveRepository(process.cwd());
    return { name: name ?? basename(directory).normalize(), directory };
  } catch {
    throw usageError(
      'There is no agent.config.json, and this folder is not the top of a git repository.',
      "Run this in a project's directory, or name the agent's config with --config.",
    );
  }
}

/** Uses the given manifest, else one in a default location, else the specs that this machine's agent has cached. */
function findSpecs(
  manifest: string | undefined,
  agentFolder: string,
): { specOf: SpecLookup; bundle?: ManifestBundle } {
  const path =
    manifest === undefined ? findIfPresent(['env-manifest.json']) : expandPath(manifest, process.cwd());
  if (path !== undefined) {
    const { specs, bundle } = new ManifestFile(path).load();
    return { specOf: (project) => specs.get(project) ?? null, bundle };
  }

  const folder = join(agentFolder, ProjectSpecs.FOLDER);
  if (!existsSync(folder))
    throw usageError(
      'There is no env-manifest.json here.',
      'Name one with --manifest, or name a supervisor.',
    );
  const cached = new ProjectSpecs(folder, process.env);
  return { specOf: (project) => cached.get(project) };
}
