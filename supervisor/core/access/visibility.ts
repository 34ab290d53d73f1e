// What the members of a team may see, in code and in SQL.

import { type Expression, sql } from 'kysely';
import { matchesWildcards } from '../../../protocol/input/wildcards.js';
import type { Actor } from './actor.js';

type Viewer = Pick<Actor, 'team'>;

export function maySee({ team }: Viewer, project: string): boolean {
  return team === null || team.projects.some((pattern) => matchesWildcards(pattern, project));
}

export const EVERY_TEAM = ['*'];

/** Whom an event or an alert concerns, beside those who see the whole fleet. */
export interface Audience {
  project?: string | null | undefined;
  /** If given, these teams in place of the project's. */
  teams?: string[] | undefined;
}

/** Limits a query of a table with a `project` to an actor's projects. */
export function isVisibleTo({ team }: Viewer): Expression<boolean> {
  // In SQLite's patterns ? and [ have a meaning too.
  const patterns = team?.projects.map((pattern) => pattern.replace(/[?[]/g, '[$&]'));
  return patterns ? sql`EXISTS (SELECT 1 FROM json_each(${patterns}) WHERE project GLOB value)` : sql`1`;
}

/** For a table that stores an `Audience`. */
export function isInAudience(viewer: Viewer): Expression<boolean> {
  if (viewer.team === null) return sql`1`;
  return sql`iif(teams IS NULL, ${isVisibleTo(viewer)},
    EXISTS (SELECT 1 FROM json_each(teams) WHERE value IN (${viewer.team.name}, '*')))`;
}
