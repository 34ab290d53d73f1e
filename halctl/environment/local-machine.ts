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
import { usageFailure } from '../failure.js';
import { findLocalAgent } from '../local/agent.js';

export interface LocalFiles {
  config?: string | undefined;
  manifest?: string | undefined;
}

interface Project {
  name: string;
  directory: string;
}

type SpecOf = (project: string) => ProjectSpec | null;

/** The projects of this machine and their specs, with no supervisor. */
export class LocalMachine {
  private constructor(
    private readonly name: string,
    /** Null with no agent's config: the current directory is then the one project. */
    private readonly projects: Project[] | null,
    readonly specOf: SpecOf,
    private readonly bundle: ManifestBundle | undefined,
  ) {}

  static async open({ config, manifest }: LocalFiles): Promise<LocalMachine> {
    const { agent, dataFolder } = await findLocalAgent(config);
    const { specOf, bundle } = findSpecs(manifest, dataFolder);
    return new LocalMachine(agent?.name ?? hostname(), agent?.projects ?? null, specOf, bundle);
  }

  /** A file has no revisions. */
  manifest(revision: number | undefined): ManifestRevision {
    if (this.bundle && revision === undefined) return { ...this.bundle, revision: 0 };
    throw usageFailure(
      'Only a supervisor keeps revisions of the manifest.',
      'Name one, or name a file with --manifest.',
    );
  }

  async sites({ node, project }: Choice): Promise<Site[]> {
    if (node !== undefined && node !== this.name)
      throw usageFailure(
        `This machine is ${this.name}, and only a supervisor can reach ${node}.`,
        'Leave out --node, or name a supervisor.',
      );

    const projects = this.projects ?? [this.listed(await projectHere(project))];
    const names = projects.map(({ name }) => name);
    const wanted = project === undefined ? undefined : matchName(project, names);
    if (project !== undefined && wanted === undefined) {
      const hint = didYouMean(project, names) ?? `It has ${names.join(', ') || 'none'}.`;
      throw new HalError('unknown_project', `This machine has no project "${project}".`, hint);
    }
    return projects
      .filter(({ name }) => name === (wanted ?? name))
      .map(({ name, directory }) => this.siteOf(name, directory));
  }

  /** Those of them for which Hal keeps an AGENT.md. */
  async listedSites(choice: Choice): Promise<Site[]> {
    const sites = (await this.sites(choice)).filter(({ project }) => this.specOf(project) !== null);
    if (sites.length === 0 && choice.project !== undefined) throw notInManifest(choice.project);
    return sites;
  }

  /** No config vouches for the name, and a wrong one would be checked against nothing and be `ready`. */
  private listed({ name, directory }: Project): Project {
    const names = Object.keys(this.bundle?.projects ?? {}).map((known) => known.normalize());
    const found = matchName(name, names) ?? name;
    if (this.specOf(found) !== null) return { name: found, directory };

    const choices = names.length > 0 ? ` It has ${names.join(', ')}.` : '';
    const hint = `${didYouMean(name, names) ?? choices} Name this folder's entry with --project.`.trim();
    throw new HalError('unknown_project', `The manifest has no project "${name}".`, hint);
  }

  private siteOf(project: string, directory: string): Site {
    const [node, spec] = [this.name, this.specOf(project)];
    // As an agent masks its answers.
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

async function projectHere(name: string | undefined): Promise<Project> {
  try {
    const directory = await resolveRepository(process.cwd());
    return { name: name ?? basename(directory).normalize(), directory };
  } catch {
    throw usageFailure(
      'There is no agent.config.json, and this folder is not the top of a git repository.',
      "Run this in a project's directory, or name the agent's config with --config.",
    );
  }
}

/** The named manifest, else the one in a usual place, else what this machine's agent last got from its supervisor. */
function findSpecs(
  manifest: string | undefined,
  agentFolder: string,
): { specOf: SpecOf; bundle?: ManifestBundle } {
  const path =
    manifest === undefined ? findIfPresent(['env-manifest.json']) : expandPath(manifest, process.cwd());
  if (path !== undefined) {
    const { specs, bundle } = new ManifestFile(path).load();
    return { specOf: (project) => specs.get(project) ?? null, bundle };
  }

  const folder = join(agentFolder, ProjectSpecs.FOLDER);
  if (!existsSync(folder))
    throw usageFailure(
      'There is no env-manifest.json here.',
      'Name one with --manifest, or name a supervisor.',
    );
  const kept = new ProjectSpecs(folder, process.env);
  return { specOf: (project) => kept.get(project) };
}
