import {
  loadBundle,
  type LoadedManifest,
  type ManifestChange,
  type ManifestFile,
} from '../../../platform/manifest/index.js';
import {
  manifestApplyCommand,
  manifestCommand,
  manifestHistoryCommand,
  type ManifestRevision,
} from '../../../protocol/commands/index.js';
import type { BackedUpFile } from '../../../protocol/environment/manifest.js';
import { templatePath } from '../../../protocol/environment/names.js';
import { HalError, messageOf } from '../../../protocol/errors.js';
import {
  type Actor,
  type CommandHandler,
  handle,
  prepareThenHandle,
  maySee,
  rowsBefore,
  toPage,
} from '../../core/index.js';
import type { Revisions } from './revisions.js';

export function manifestHandlers(deps: {
  file: ManifestFile;
  revisions: Revisions;
  refresh: () => void;
  adopt: (loaded: LoadedManifest, by: string) => void;
}): CommandHandler[] {
  const { file, revisions, refresh, adopt } = deps;

  function shown(revision: number, actor: Actor): ManifestRevision {
    const bundle = revisions.bundleOf(revision);
    if (actor.team === null) return { ...bundle, revision };
    const projects = Object.fromEntries(
      Object.entries(bundle.projects).filter(([name]) => maySee(actor, name)),
    );
    // Loading it again leaves out the other projects' templates.
    return { ...loadBundle({ ...bundle, projects }).bundle, revision };
  }

  function requireWritable(path: string): void {
    const parsed = templatePath.safeParse(path);
    try {
      if (parsed.data !== path)
        throw new Error(`it ${parsed.error?.issues[0]?.message ?? 'is not a plain path'}`);
      file.readTemplate(path);
    } catch (error) {
      throw new HalError(
        'bad_config',
        `The template ${path} is refused: ${messageOf(error)}.`,
        'Name a text file in templates/.',
      );
    }
  }

  function write(change: ManifestChange): BackedUpFile[] {
    try {
      return file.write(change, revisions.bundleOf(revisions.latest()));
    } catch (error) {
      const hint = "Let the supervisor's user write there, or edit the files yourself.";
      throw new HalError(
        'storage_failed',
        `${file.path} or a template cannot be written: ${messageOf(error)}.`,
        hint,
      );
    }
  }

  return [
    handle(manifestCommand, ({ revision }, actor) => {
      refresh();
      const latest = revisions.latest();
      if (revision === undefined || revision <= latest) return shown(revision ?? latest, actor);
      throw new HalError('unknown_target', `There is no revision ${revision}.`, `The latest is ${latest}.`);
    }),

    handle(manifestHistoryCommand, ({ after, limit }) =>
      toPage(revisions.newestFirst(rowsBefore(after), limit + 1), limit, 'revision'),
    ),

    prepareThenHandle(
      manifestApplyCommand,
      async ({ revision, templates, keepTemplates, ...values }, actor) => {
        // Outside the transaction, so that an edit of the files is kept also if it makes this write stale.
        refresh();

        return () => {
          const latest = revisions.latest();
          if (revision !== undefined && revision !== latest)
            throw new HalError(
              'stale_revision',
              `This was made from revision ${revision}, but ${latest} is in force.`,
            );

          Object.keys(templates ?? {}).forEach(requireWritable);
          const isWhole = templates !== undefined && !keepTemplates;
          const { loaded, change } = file.plan(values, templates ?? {}, { isWhole });
          const kept = write(change);
          adopt(loaded, actor.name);
          refresh();
          return { ...shown(revisions.latest(), actor), kept };
        };
      },
    ),
  ];
}
