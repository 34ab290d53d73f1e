import { Manifest, type ManifestBundle } from '../../protocol/environment/manifest.js';
import type { ProjectSpec } from '../../protocol/environment/spec.js';
import { sentence } from '../../protocol/text.js';
import type { ConfigDocument } from '../config/document.js';
import { valueAt } from '../config/lookup.js';
import { badConfig, formatKey, type Problem, mergeProblems } from '../config/problems.js';
import { validate } from '../config/validate.js';
import { type ReadTemplate, SpecBuilder } from './specs.js';

const HINT = 'Correct the manifest or its templates. docs/environments.md describes both.';

export interface LoadedManifest {
  bundle: ManifestBundle;
  specs: Map<string, ProjectSpec>;
}

/** A manifest's values. One from a file also has its syntax problems, and can describe problems with line numbers. */
export type ManifestSource = Pick<ConfigDocument, 'values'> &
  Partial<Pick<ConfigDocument, 'problems' | 'describe'>>;

/** Validates a manifest, renders its templates, and throws with every problem. `lenient` ignores those of templates. */
export function loadManifest(
  source: ManifestSource,
  readTemplate: ReadTemplate,
  { lenient = false }: { lenient?: boolean } = {},
): LoadedManifest {
  const templates: ManifestBundle['templates'] = {};
  const readAndKeep: ReadTemplate = (path) => {
    const text = readTemplate(path);
    if (text !== undefined) templates[path] = text;
    return text;
  };

  const { config, problems: invalid } = validate(Manifest, source.values);
  const problems = mergeProblems(source.problems ?? [], invalid);
  const specs = new Map<string, ProjectSpec>();
  for (const [project, entry] of Object.entries(config?.projects ?? {})) {
    const builder = new SpecBuilder(project, entry, readAndKeep);
    specs.set(project.normalize(), builder.build());
    if (!lenient) problems.push(...builder.problems);
  }
  if (problems.length > 0) throw badConfig(source.describe?.(problems) ?? problems.map(describe), HINT);

  const projects = { ...Object(valueAt(source.values, ['projects'])) };
  return { bundle: { version: '1.0', projects, templates }, specs };
}

export function loadBundle({ templates, ...values }: ManifestBundle): LoadedManifest {
  return loadManifest({ values }, (path) => templates[path]);
}

function describe({ path, complaint }: Problem): string {
  return `${formatKey(path)} ${sentence(complaint)}`;
}
