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

/** People write `"java": 17` and `"compile_sdk": 34`. A fraction has to be in quotes, as 3.10 would be read as 3.1. */
function asText(schema: z.ZodString): z.ZodType<string> {
  return z.preprocess((value) => (Number.isInteger(value) ? String(value) : value), schema);
}

const withoutNul = z.string().regex(/^[^\0]*$/, 'must not hold a NUL character');
const sdkVersion = asText(z.string().regex(/^\d[\w.-]*$/, 'must be a version, such as 34 or "34.0.0"'));

const Runtime = z
  .object({
    android_sdk: z.strictObject({ compile_sdk: sdkVersion, build_tools: sdkVersion }).partial().optional(),
  })
  .catchall(asText(versionRange))
  .superRefine((runtime, context) => {
    for (const name of Object.keys(runtime)) {
      const message = packageName.safeParse(name).error?.issues[0]?.message;
      if (message)
        context.addIssue({ code: 'custom', path: [name], message: `is not a usable name: it ${message}` });
    }
  });

const ProjectManifest = z.strictObject({
  runtime: Runtime.prefault({}),
  tools: z.array(packageName).default([]),
  native_libs: z.array(packageName).default([]),
  env_vars: z.record(variableName, asText(withoutNul)).default({}),
  agent_config: z
    .strictObject({
      'AGENT.md': templatePath.optional(),
      context_dir: innerPath.default(DEFAULT_CONTEXT_FOLDER),
      required_docs: z.array(innerPath).default([]),
      variables: z.record(z.string(), z.unknown()).default({}),
    })
    .prefault({}),
  git: z
    .strictObject({
      remote: remoteAddress.optional(),
      branch: branchName.optional(),
      hooks: z.array(hookName).default([]),
    })
    .prefault({}),
  min_free_disk_gb: numeric(z.number().min(0)).optional(),
  install: z.record(packageName, text.max(10_000).pipe(withoutNul)).default({}),
});
export type ProjectManifest = z.infer<typeof ProjectManifest>;

/** env-manifest.json. */
export const Manifest = z.strictObject({
  $schema: schemaAddress,
  version: asText(z.string().regex(/^1(\.0)?$/, 'must be "1.0"')).optional(),
  projects: z.record(projectName, ProjectManifest).default({}),
});
export type Manifest = z.infer<typeof Manifest>;

/** A manifest as it was written, with the files beside it that it uses, by their paths. */
export const ManifestBundle = z.object({
  version: z.string(),
  projects: z.record(z.string(), z.unknown()),
  templates: z.record(z.string(), z.string()),
});
export type ManifestBundle = z.infer<typeof ManifestBundle>;

/** A file on the supervisor that a new manifest has replaced or moved aside. */
export const KeptFile = z.object({ file: z.string(), copy: z.string() });
export type KeptFile = z.infer<typeof KeptFile>;
