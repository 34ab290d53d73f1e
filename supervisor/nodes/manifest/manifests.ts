import { unwatchFile, watchFile } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { sha256 } from '../../../platform/hash.js';
import { loadBundle, type LoadedManifest, ManifestFile } from '../../../platform/manifest/index.js';
import type { ProjectSpec } from '../../../protocol/environment/spec.js';
import { HalError, messageOf } from '../../../protocol/errors.js';
import { manifestUpdated } from '../../../protocol/events/index.js';
import type { Capability, CommandHandler, CoreServices } from '../../core/index.js';
import { specChanged } from '../hooks.js';
import { manifestHandlers } from './commands.js';
import { Revisions } from './revisions.js';

const ALERT = 'manifest';
const WATCH_MS = 1000;
const SETTLE_MS = 250;

/** The manifest in force: the last good state of its files, which a PUT writes and a person may edit. */
export class Manifests implements Capability {
  readonly commands: CommandHandler[];
  private readonly file: ManifestFile;
  private readonly revisions: Revisions;
  private readonly watched = new Set<string>();
  private settling: NodeJS.Timeout | undefined;
  private cached: LoadedManifest & { revision: number };

  constructor(private readonly deps: CoreServices & { path: string }) {
    const file = (this.file = new ManifestFile(deps.path));
    const revisions = (this.revisions = new Revisions(deps.store));
    this.commands = manifestHandlers({ file, revisions, refresh: this.refresh, adopt: this.adopt });
    this.cached = this.stored(revisions.latest());
    // With no good one to fall back on, a bad manifest is a bad config.
    if (this.cached.revision === 0 && file.exists) file.load();
  }

  start(): void {
    this.refresh();
  }

  /** The backup has the manifest, and a new machine may not have its files. */
  restored(): void {
    const { revision, bundle } = this.current();
    if (revision === 0 || this.file.exists) return;
    try {
      this.file.write(bundle, bundle);
    } catch (error) {
      this.deps.log.warn(
        `The backup's manifest is in force, but its files cannot be written: ${messageOf(error)}`,
      );
    }
  }

  stop(): void {
    for (const path of this.watched) unwatchFile(path, this.refreshSoon);
    clearTimeout(this.settling);
  }

  specOf(project: string): ProjectSpec | null {
    return this.current().specs.get(project) ?? null;
  }

  projectNames(): string[] {
    return [...this.current().specs.keys()];
  }

  /** Tells whether a check was made against what is in force now. */
  digestOf(project: string): string {
    return sha256(JSON.stringify(this.specOf(project)));
  }

  /** Loads a person's edits of the files. A bad one changes nothing, and raises an alert. */
  readonly refresh = (): void => {
    const { alerts, log } = this.deps;
    try {
      const refusal = this.loadFiles();
      if (refusal && !alerts.isRaised(ALERT)) log.warn(refusal.message);
      if (refusal) alerts.raise(ALERT, refusal);
      else alerts.clear(ALERT);
    } catch (error) {
      log.error(`The manifest cannot be recorded: ${messageOf(error)}`);
    }
    this.watchFiles();
  };

  /** An editor that saves in place empties the file first, and the poll may see just that. */
  private readonly refreshSoon = (): void => {
    clearTimeout(this.settling);
    this.settling = setTimeout(this.refresh, SETTLE_MS).unref();
  };

  private loadFiles(): { message: string; hint: string } | undefined {
    const { revision } = this.current();
    if (revision === 0 && !this.file.exists) return undefined;

    let loaded: LoadedManifest;
    try {
      loaded = this.file.load();
    } catch (error) {
      const message = `The manifest is refused, and revision ${revision} stays in force. ${messageOf(error)}`;
      return {
        message,
        hint: this.file.exists
          ? HalError.from(error).hint
          : 'Restore the file. To have no manifest, make it {}.',
      };
    }
    if (!isDeepStrictEqual(loaded.bundle, this.current().bundle))
      this.deps.store.transaction(() => {
        this.adopt(loaded, 'an edit of its files');
        this.deps.audit.record({ name: 'unknown', surface: 'file' }, 'manifest edit', {
          revision: this.cached.revision,
        });
      });
    return undefined;
  }

  private readonly adopt = (loaded: LoadedManifest, by: string): void => {
    const before = this.current();
    if (isDeepStrictEqual(loaded.bundle, before.bundle)) return;

    this.deps.store.transaction(() => {
      this.cached = { ...loaded, revision: this.revisions.add(loaded.bundle, by) };
      this.deps.events.record(manifestUpdated, {}, { revision: this.cached.revision, by });
      for (const project of new Set([...before.specs.keys(), ...loaded.specs.keys()])) {
        const old = before.specs.get(project) ?? null;
        if (!isDeepStrictEqual(old, this.specOf(project))) this.deps.hooks.call(specChanged, project, old);
      }
    });
  };

  /** Checks the cache against the database, as a rollback may have undone the cached revision. */
  private current(): LoadedManifest & { revision: number } {
    const revision = this.revisions.latest();
    if (this.cached.revision !== revision) this.cached = this.stored(revision);
    return this.cached;
  }

  private stored(revision: number): LoadedManifest & { revision: number } {
    return { ...loadBundle(this.revisions.bundleOf(revision)), revision };
  }

  /** By polling, which also sees a file appear, and an editor or git replace it. */
  private watchFiles(): void {
    for (const path of this.file.consulted) {
      if (!this.watched.has(path))
        watchFile(path, { interval: WATCH_MS, persistent: false }, this.refreshSoon);
      this.watched.add(path);
    }
  }
}
