import * as z from 'zod';
import { BackedUpFile, ManifestBundle } from '../../environment/manifest.js';
import { formatTime } from '../../format.js';
import { pageOf } from '../../records/index.js';
import { defineCommand, paging } from '../definition.js';

const revision = z.coerce.number().int().min(0);

const ManifestRevision = ManifestBundle.extend({
  revision: z.number().describe('0 while there is no manifest'),
});
export type ManifestRevision = z.infer<typeof ManifestRevision>;

export const manifestCommand = defineCommand({
  name: 'env manifest',
  summary: 'Show the manifest that is in force, or an earlier revision.',
  access: 'viewer',
  route: { method: 'GET', path: '/env/manifest', status: 200 },
  usage: { positionals: [], examples: ['env manifest', 'env manifest --revision 3 --json'] },
  args: z.strictObject({ revision: revision.optional().describe('As `env history` lists it') }),
  result: ManifestRevision,
  view: ({ revision: number, templates, ...manifest }) => ({
    title: `Revision ${number}`,
    fields: Object.keys(templates).map((path) => ({ label: 'Uses', value: path })),
    preformatted: JSON.stringify(manifest, null, 2),
  }),
});

export const manifestHistoryCommand = defineCommand({
  name: 'env history',
  summary: "List the manifest's revisions, newest first.",
  access: 'viewer',
  fleetWide: true,
  route: { method: 'GET', path: '/env/manifest/revisions', status: 200 },
  usage: { positionals: [], examples: ['env history'] },
  args: z.strictObject(paging),
  result: pageOf(z.object({ revision: z.number(), at: z.string(), by: z.string() })),
  view: ({ items }) => {
    if (items.length === 0) return { notes: ['There is no manifest yet.'] };
    const rows = items.map((item) => [String(item.revision), formatTime(item.at), item.by]);
    return { tables: [{ columns: [{ title: 'Revision' }, { title: 'Time' }, { title: 'By' }], rows }] };
  },
});

/** halctl has its own `env apply`, which reads these arguments from a file. */
export const manifestApplyCommand = defineCommand({
  name: 'env apply',
  summary: 'Replace the manifest, and any of its templates. The body is a manifest, or what the GET gave.',
  access: 'admin',
  fleetWide: true,
  route: { method: 'PUT', path: '/env/manifest', status: 200 },
  args: z.strictObject({
    version: z.unknown().optional().describe('"1.0"'),
    projects: ManifestBundle.shape.projects.describe('As in env-manifest.json'),
    templates: ManifestBundle.shape.templates
      .optional()
      .describe(
        'The text of all files in templates/ that it is to use, by path. With none, they stay as they are',
      ),
    keepTemplates: z.boolean().optional().describe('Go on using the files that `templates` leaves out'),
    revision: revision.optional().describe('The revision that this was made from. A stale one is refused'),
  }),
  result: ManifestRevision.extend({
    kept: z
      .array(BackedUpFile)
      .describe('Edits that were in no revision, and templates that were moved aside'),
  }),
  view: (applied) => ({
    notes: [
      `Revision ${applied.revision} of the manifest is in force.`,
      ...applied.kept.map(({ file, copy }) => `The earlier ${file} is kept as ${copy}.`),
    ],
  }),
});
