import * as z from 'zod';
import { branchName, hookName, innerPath, packageName, remoteAddress, variableName } from './names.js';

/** One project's entry in the manifest as a node gets it, with its templates filled in. */
export const ProjectSpec = z.object({
  runtimes: z.record(packageName, z.string()),
  androidSdk: z.object({ compileSdk: z.string().nullable(), buildTools: z.string().nullable() }).nullable(),
  tools: z.array(packageName),
  nativeLibs: z.array(packageName),
  variables: z.record(variableName, z.string()),
  minFreeDiskGb: z.number().nullable(),
  remote: remoteAddress.nullable(),
  branch: branchName.nullable(),
  contextFolder: innerPath,
  agentMd: z.string(),
  /** A document with null content must come from the project's repository. */
  docs: z.array(z.object({ name: innerPath, content: z.string().nullable() })),
  hooks: z.array(z.object({ name: hookName, content: z.string() })),
  install: z.record(z.string(), z.string()),
});
export type ProjectSpec = z.infer<typeof ProjectSpec>;

export function installCommandOf(spec: ProjectSpec | null, name: string): string | undefined {
  return spec && Object.hasOwn(spec.install, name) ? spec.install[name] : undefined;
}
