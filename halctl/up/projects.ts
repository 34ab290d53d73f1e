import { basename, join } from 'node:path';
import * as z from 'zod';
import { readRecord, writeRecord } from '../../platform/files.js';
import { expandPath, stateFolder } from '../../platform/paths.js';
import { resolveRepository } from '../../platform/repository.js';
import { projectName } from '../../protocol/config/values.js';
import { HalError, messageOf } from '../../protocol/errors.js';
import { usageFailure } from '../failure.js';
import type { Terminal } from '../terminal/terminal.js';

const Project = z.object({ name: z.string(), directory: z.string() });
export type Project = z.infer<typeof Project>;

const Remembered = z.object({ projects: z.array(Project) });

const RENAME = 'Rename the folder, or give a symbolic link to it that has another name.';

/** The projects that directories stand for, as they were typed in the folder `base`. */
export async function namedProjects(typed: string[], base: string): Promise<Project[]> {
  const projects: Project[] = [];

  for (const path of typed) {
    const project = await projectAt(path, base);
    if (projects.some(({ directory }) => directory === project.directory)) continue;

    const namesake = projects.find(({ name }) => name === project.name);
    if (namesake) {
      const message = `${namesake.directory} and ${project.directory} would both be the project "${project.name}".`;
      throw new HalError('bad_directory', message, RENAME);
    }
    projects.push(project);
  }
  return projects;
}

async function projectAt(typed: string, base: string): Promise<Project> {
  // An unset shell variable must not turn the current folder into a project.
  if (typed === '') throw usageFailure('DIR must not be empty.', 'Write `.` for the current folder.');

  const path = expandPath(typed, base);
  const directory = await resolveRepository(path);

  // macOS decomposes the names of folders, and the agent splits NAME=DIR at the first "=".
  const name = basename(path).normalize('NFC').replaceAll('=', '-');
  if (!projectName.safeParse(name).success) {
    throw new HalError('bad_directory', `A project cannot be named after ${path}.`, RENAME);
  }
  return { name, directory };
}

function projectsFile(): string {
  return join(stateFolder('up'), 'projects.json');
}

export function rememberProjects(projects: Project[]): void {
  writeRecord(projectsFile(), { projects });
}

/** One that is gone is skipped but not forgotten, as its disk may come back. */
export async function rememberedProjects(terminal: Pick<Terminal, 'warn'>): Promise<Project[]> {
  const usable: Project[] = [];

  for (const { name, directory } of readRecord(projectsFile(), Remembered)?.projects ?? []) {
    try {
      usable.push({ name, directory: await resolveRepository(directory) });
    } catch (error) {
      terminal.warn(`Skipping the project ${name}. ${messageOf(error)}`);
    }
  }
  return usable;
}
