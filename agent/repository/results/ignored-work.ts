// Code that a session has put where git ignores it. Verify would pass with it, and a clone of the result would lack it.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ignoredEntries, isBuildOutput, statOf, type Workspace } from '../git/index.js';

const SOURCE =
  /\.([cm]?[jt]sx?|py|rb|go|rs|java|kts?|swift|cs|php|c|cc|cpp|h|hpp|exs?|lua|sh|sql|vue|svelte|css|html)$/;

/** A larger folder is usually an install or a build. */
const MAX_FILES = 50;

function isSmallSourceFolder(folder: string): boolean {
  const paths = [folder];
  // Iteration also visits the entries that the loop adds.
  for (const path of paths) {
    if (paths.length > MAX_FILES) return false;
    if (statOf(path)?.isDirectory() && !isBuildOutput(path))
      paths.push(
        ...readdirSync(path)
          .slice(0, MAX_FILES)
          .map((name) => join(path, name)),
      );
  }
  return paths.some((path) => SOURCE.test(path));
}

/** The ignored entries that look like source code, except those `known` from before the first session. */
export async function ignoredWorkIn(
  workspace: Workspace,
  known: string[] | null | undefined,
): Promise<string[]> {
  if (!known) return [];
  const earlier = new Set(known);
  return (await ignoredEntries(workspace)).filter(
    (entry) =>
      !earlier.has(entry) &&
      !isBuildOutput(entry) &&
      (entry.endsWith('/') ? isSmallSourceFolder(join(workspace.directory, entry)) : SOURCE.test(entry)),
  );
}
