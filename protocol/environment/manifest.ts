import * as z from 'zod';
import { numeric, projectName, schemaAddress, text } from '../config/values.js';
import {
  branchName,
  DEFAULT_CONTEXT_FOLDER,
  hookName,
  innerPath,
  packageName,
  remoteAddress,
  templatePath,
  variableName,
  versionRange,
} from './names.js';

/** Accepts integers, as in `"java": 17`. A fraction must be quoted, because 3.10 would be read as 3.1. */
function asText(schema: z.ZodString): z.ZodType<string> {
  return z.preprocess((value) => (Number.isInteger(value) ? String(value) : value), schema);
}

const withoutNul = z.string().regex(/^[^\0]*$/, 'must not hold a NUL character');
const sdkVersion = asText(z.string().regex(/^\d[\w.-]*$/, 'must be a version, such as 34 or "34.0.0"'));

const Runtime = z
  .object({
    android_sdk: z
      .strictObject({
        compile_sdk: sdkVersion.describe('The exact platform version of the Android SDK.'),
        build_tools: sdkVersion.describe('The exact version of its build tools.'),
      })
      .partial()
      .optional(),
  })
  .catchall(
    asText(versionRange).describe(
      'A semver range, for `java`, `gradle`, `ndk`, `node`, `python`, `go`, `rust` or any program with `--version`. Quote a fraction: `"3.10"`.',
    ),
  )
  .superRefine((runtime, context) => {
    for (const name of Object.keys(runtime)) {
      const message = packageName.safeParse(name).error?.issues[0]?.message;
      if (message)
        context.addIssue({ code: 'custom', path: [name], message: `is not a usable name: it ${message}` });
    }
  });

const ProjectManifest = z.strictObject({
  runtime: Runtime.prefault({}),
  tools: z.array(packageName).default([]).describe('Programs that have to run, in any version.'),
  native_libs: z.array(packageName).default([]).describe('Libraries, such as `faiss`.'),
  env_vars: z
    .record(variableName, asText(withoutNul))
    .default({})
    .describe('A [variable](environments.md#variables) for this project.'),
  agent_config: z
    .strictObject({
      'AGENT.md': templatePath
        .optional()
        .describe(
          'Its [template](environments.md#templates), under `templates/`. With none, `templates/AGENT.md`.',
        ),
      context_dir: innerPath
        .default(DEFAULT_CONTEXT_FOLDER)
        .describe("The folder of the sessions' notes. A run keeps the one that it began with."),
      required_docs: z
        .array(innerPath)
        .default([])
        .describe("Files that must be in the repository's `docs/` or at its top."),
      variables: z.record(z.string(), z.unknown()).default({}).describe('A value for that template.'),
    })
    .prefault({}),
  git: z
    .strictObject({
      remote: remoteAddress
        .optional()
        .describe('What to clone, and the remote that the checkout should have.'),
      branch: branchName.optional().describe('The branch that it should be on.'),
      hooks: z.array(hookName).default([]).describe('Git hooks to install.'),
    })
    .prefault({}),
  min_free_disk_gb: numeric(z.number().min(0))
    .optional()
    .describe("The free space that the project's disk must have."),
  install: z
    .record(packageName, text.max(10_000).pipe(withoutNul))
    .default({})
    .describe(
      'The shell command that provides a runtime, tool, library or variable of that name, or `repository`, or `disk`.',
    ),
});
export type ProjectManifest = z.infer<typeof ProjectManifest>;

export const Manifest = z.strictObject({
  $schema: schemaAddress,
  version: asText(z.string().regex(/^1(\.0)?$/, 'must be "1.0"'))
    .optional()
    .describe('The format: `"1.0"`.'),
  projects: z.record(projectName, ProjectManifest).default({}),
});
export type Manifest = z.infer<typeof Manifest>;

/** A manifest as written, with the template files that it uses, by path. */
export const ManifestBundle = z.object({
  version: z.string(),
  projects: z.record(z.string(), z.unknown()),
  templates: z.record(z.string(), z.string()),
});
export type ManifestBundle = z.infer<typeof ManifestBundle>;

/** A file on the supervisor that applying a manifest replaced or removed, and its backup copy. */
export const BackedUpFile = z.object({ file: z.string(), copy: z.string() });
export type BackedUpFile = z.infer<typeof BackedUpFile>;
