import { basename, join, relative } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import type { Logger } from '../../platform/log.js';
import { isInside } from '../../platform/paths.js';
import { SandboxSettings } from '../../protocol/sandbox.js';
import { type ConfinedCheckout, HAL_IDENTITY, identityFor, tryGit } from '../repository/git/index.js';
import type { Projects } from '../repository/projects.js';
import { type Executor, judgePath, type Sandbox } from '../sandbox/index.js';
import { RecordFolder } from '../storage/record-folder.js';
import type { OpenRuns } from './open-runs.js';
import { writePushHooks } from './push-hooks.js';

const LatestSettings = z.object({ project: z.string(), settings: SandboxSettings });

export interface RunSandboxDeps {
  executor: Executor;
  runs: OpenRuns;
  projects: Projects;
  /** The folders that hold a folder for each worktree or copy, with the checkout in that. */
  cloneFolders: string[];
}

/** Tells which sandbox a run, a gate or a directory has. */
export class RunSandboxes {
  private readonly records: RecordFolder<z.infer<typeof LatestSettings>>;
  /** By project, those of its latest run. They hold for Hal's git between runs. */
  private readonly latest: Map<string, SandboxSettings>;
  /** By project. */
  private readonly filters = new Map<string, Promise<boolean>>();

  constructor(
    folder: string,
    private readonly deps: RunSandboxDeps,
  ) {
    this.records = new RecordFolder(folder, LatestSettings);
    this.latest = new Map(this.records.all().map(({ project, settings }) => [project, settings]));
  }

  /** Call before a run's directory is touched. */
  remember(project: string, settings: SandboxSettings): void {
    this.filters.delete(project);
    if (isDeepStrictEqual(this.latest.get(project), settings)) return;
    this.latest.set(project, settings);
    this.records.put(project, { project, settings });
  }

  /** The run's sandbox, ready for a process. */
  async enter(runId: string): Promise<Sandbox | undefined> {
    const { executor, runs, projects } = this.deps;
    const [place, known] = [runs.placeOf(runId), executor.of(runId)?.record];
    if (!place) return known && executor.enter(known);
    // Release 0.1.0 began it, with none.
    if (!place.sandbox) return undefined;
    const { project, directory, readOnly, sandbox: settings } = place;
    const gitConfig = known?.gitConfig ?? (settings.enabled ? await identityConfigOf(directory) : {});
    return executor.enter({
      runId,
      project,
      directory,
      readOnly,
      settings,
      gitConfig,
      checkout: projects.directoryOf(project),
    });
  }

  /** A job of a run that has no place here is a gate, or its teardown. */
  async enterForJob(runId: string, project: string, directory: string): Promise<Sandbox | undefined> {
    const { executor, runs, projects } = this.deps;
    const settings = this.latest.get(project);
    if (runs.placeOf(runId) || executor.of(runId) || !settings) return this.enter(runId);
    const checkout = projects.directoryOf(project);
    return executor.enter({ runId, project, directory, checkout, readOnly: false, settings, gitConfig: {} });
  }

  /** Closes the sandboxes that the last agent process had no time to, and connects the others again. */
  async takeOver(hasJobs: (runId: string) => boolean, log: Logger): Promise<void> {
    const { executor, runs } = this.deps;
    const runIds = [...executor.all.map(({ record }) => record), ...runs.list()].map(({ runId }) => runId);
    for (const runId of new Set(runIds))
      await (runs.placeOf(runId) || hasJobs(runId) ? this.enter(runId) : executor.close(runId)).catch(
        (err: unknown) => log.warn({ err, runId }, "A run's sandbox cannot be taken over."),
      );
  }

  checkoutAt(path: string): ConfinedCheckout | undefined {
    const { executor, projects } = this.deps;
    const { directory, project } = this.locate(path) ?? {};
    const settings = this.latest.get(project ?? '');
    if (!directory || !project || !settings) return undefined;

    const atWork = executor.all.filter(({ record }) => record.directory === directory);
    const sandbox =
      atWork.find(({ record }) => !record.readOnly) ??
      executor.forIdleDirectory({ project, directory, checkout: projects.directoryOf(project), settings });
    return (
      sandbox && {
        directory,
        prefix: (options) => sandbox.gitPrefix(directory, options),
        pushHooks: () => writePushHooks(sandbox, directory),
        hasOwnFilters: () => this.hasOwnFilters(project, directory),
        allows: (file, use) => !judgePath(sandbox.policyFor(directory, false), file, use).refusal,
      }
    );
  }

  /** A clone has the name of its project's folder. */
  private locate(path: string): { directory: string; project: string } | undefined {
    const { projects, cloneFolders } = this.deps;
    const sandboxed = projects.names.filter((name) => this.latest.has(name));
    const folder = cloneFolders.find((one) => isInside(one, path));
    if (folder === undefined) {
      const [project] = sandboxed
        .filter((name) => isInside(projects.directoryOf(name), path))
        .toSorted((a, b) => projects.directoryOf(b).length - projects.directoryOf(a).length);
      return project === undefined ? undefined : { project, directory: projects.directoryOf(project) };
    }
    const [id = '', name] = relative(folder, path).split('/');
    const namesakes = sandboxed.filter((one) => basename(projects.directoryOf(one)) === name);
    const project =
      this.deps.runs.placeOf(id)?.project ?? namesakes.find((one) => this.latest.get(one)?.enabled);
    return name && project ? { project, directory: join(folder, id, name) } : undefined;
  }

  private hasOwnFilters(project: string, directory: string): Promise<boolean> {
    const known =
      this.filters.get(project) ??
      tryGit(directory, [
        'config',
        '--get-regexp',
        String.raw`^(filter\..*\.(clean|smudge|process)|lfs\.extension\..*)$`,
      ]).then(
        (lines) => lines?.split('\n').some((line) => !/^filter\.lfs\.\w+ git-lfs /.test(line)) ?? false,
      );
    this.filters.set(project, known);
    return known;
  }
}

/** A session cannot set one, as it cannot write git's config. */
async function identityConfigOf(directory: string): Promise<Record<string, string>> {
  const isKnown = Object.keys(await identityFor(directory)).length === 0;
  return isKnown
    ? {}
    : { 'user.name': HAL_IDENTITY.GIT_AUTHOR_NAME, 'user.email': HAL_IDENTITY.GIT_AUTHOR_EMAIL };
}
