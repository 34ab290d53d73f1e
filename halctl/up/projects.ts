import { basename, join } from 'node:path';
import * as z from 'zod';
import { readRecord, writeRecord } from '../../platform/files.js';
import { expandPath, stateFolder } from '../../platform/paths.js';
import { resolveRepository } from '../../platform/repository.js';
import { projectName } from '../../protocol/config/values.js';
import { HalError, messageOf } from '../../protocol/errors.js';
import { usageError } from '../errors.js';
import type { Terminal } from '../terminal/terminal.js';

const Project = z.object({ name: z.string(), directory: z.string() });
export type Project = z.infer<typeof Project>;

const SavedProjects = z.object({ projects: z.array(Project) });

const RENAME_HINT = 'Rename the folder, or give a symbolic link to it that has another name.';

/** Turns the directories on the command line into projects. Relative paths start at `base`. */
export async function projectsFromPaths(paths: string[], base: string): Promise<Project[]> {
  const projects: Project[] = [];

  for (const path of paths) {
    const project = await projectAt(path, base);
    if (projects.some(({ directory }) => directory === project.directory)) continue;

    const sameName = projects.find(({ name }) => name === project.name);
    if (sameName) {
      const message = `${sameName.directory} and ${project.directory} would both be the project "${project.name}".`;
      throw new HalError('bad_directory', message, RENAME_HINT);
    }
    projects.push(project);
  }
  return projects;
}

async function projectAt(argument: string, base: string): Promise<Project> {
  // An unset shell variable must not turn the current folder into a project.
  if (argument === '') throw usageError('DIR must not be empty.', 'Write `.` for the current folder.');

  const path = expandPath(argument, base);
  const directory = await resolveRepository(path);

  // macOS stores folder names in NFD, and the agent splits NAME=DIR at the first "=".
  const name = basename(path).normalize('NFC').replaceAll('=', '-');
  if (!projectName.safeParse(name).success) {
    throw new HalError('bad_directory', `A project cannot be named after ${path}.`, RENAME_HINT);
  }
  return { name, directory };
}

function projectsFile(): string {
  return join(stateFolder('up'), 'projects.json');
}

export function saveProjects(projects: Project[]): void {
  writeRecord(projectsFile(), { projects });
}

/** A project whose directory is missing is skipped but stays saved, because its disk may be mounted again. */
export async function loadSavedProjects(terminal: Pick<Terminal, 'warn'>): Promise<Project[]> {
  const usable: Project[] = [];

  for (const { name, directory } of readRecord(projectsFile(), SavedProjects)?.projects ?? []) {
    try {
      usable.push({ name, directory: await resolveRepository(directory) });
    } catch (error) {
      terminal.warn(`Skipping the project ${name}. ${messageOf(error)}`);
    }
  }
  return usable;
}
