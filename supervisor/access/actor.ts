import { type Access, ACCESS_LEVELS } from '../../protocol/commands/index.js';

/** Who gave a command. */
export interface Actor {
  name: string;
  access: Access;
  /** The projects that they may see, or null for all. */
  projects: string[] | null;
  /** Where the command came from, such as `rest`. */
  surface: string;
  /** The address by which they reached the supervisor, if they came by one. */
  origin?: string;
}

export function hasAccess({ access }: Actor, needed: Access): boolean {
  return ACCESS_LEVELS.indexOf(access) >= ACCESS_LEVELS.indexOf(needed);
}

export function maySee({ projects }: Actor, project: string): boolean {
  return projects === null || projects.includes(project);
}

/** Limits a query to an actor's projects. Bind `@visible` with `visibleTo`. */
export const VISIBLE = '(@visible IS NULL OR project IN (SELECT value FROM json_each(@visible)))';

export interface Visibility {
  visible: string | null;
}

export function visibleTo({ projects }: Actor): Visibility {
  return { visible: projects && JSON.stringify(projects) };
}
