// Records the commits in which a session included a person's uncommitted changes. Pushing one needs approval.
import { join } from 'node:path';
import * as z from 'zod';
import { readRecordWithSpare, writeRecordWithSpare } from '../../../platform/damaged-records.js';
import { commonGitFolder, git } from '../git/index.js';

export const PERSONAL_COMMITS_FILE = 'hal-personal-commits.json';

/** By commit, the person's paths. */
const PersonalCommits = z.record(z.string(), z.array(z.string()));
export type PersonalCommits = z.infer<typeof PersonalCommits>;

async function fileOf(directory: string): Promise<string> {
  return join(await commonGitFolder(directory), PERSONAL_COMMITS_FILE);
}

export async function readPersonalCommits(directory: string): Promise<PersonalCommits> {
  return readRecordWithSpare(await fileOf(directory), PersonalCommits) ?? {};
}

export async function recordPersonalCommits(directory: string, found: PersonalCommits): Promise<void> {
  if (Object.keys(found).length === 0) return;
  const file = await fileOf(directory);
  writeRecordWithSpare(file, { ...readRecordWithSpare(file, PersonalCommits), ...found });
}

/** The person's paths in the history of `commit`, outside that of the `known` commits. */
export async function personalPathsIn(directory: string, commit: string, known: string[]): Promise<string[]> {
  const personal = await readPersonalCommits(directory);
  if (Object.keys(personal).length === 0) return [];
  const input = [commit, ...known.map((name) => `^${name}`)].join('\n');
  const commits = await git(directory, ['rev-list', '--ignore-missing', '--stdin'], { input });
  return [...new Set(commits.split('\n').flatMap((id) => personal[id] ?? []))];
}
