// What the members of a team may see, in code and in SQL.

import { type Expression, sql } from 'kysely';
import { matchesWildcards } from '../../../protocol/input/wildcards.js';
import type { Actor } from './actor.js';

type Viewer = Pick<Actor, 'team'>;

export function maySee({ team }: Viewer, project: string): boolean {
  return team === null || team.projects.some((pattern) => matchesWildcards(pattern, project));
}

/** Limits a query to an actor's projects. Bind it with `visibleTo`. */
export const VISIBLE =
  '(@visible IS NULL OR EXISTS (SELECT 1 FROM json_each(@visible) WHERE project GLOB value))';

export const EVERY_TEAM = ['*'];

/** Whom an event or an alert concerns, beside those who see the whole fleet. */
export interface Audience {
  project?: string | null | undefined;
  /** If given, these teams in place of the project's. */
  teams?: string[] | undefined;
}

export interface Visibility {
  visible: string | null;
  team: string | null;
}

export function visibleTo({ team }: Viewer): Visibility {
  // In SQLite's patterns ? and [ have a meaning too.
  const patterns = team?.projects.map((pattern) => pattern.replace(/[?[]/g, '[$&]'));
  return { visible: patterns ? JSON.stringify(patterns) : null, team: team?.name ?? null };
}

/** `VISIBLE`, for a typed query of a table with a `project`. */
export function isVisibleTo(viewer: Viewer): Expression<boolean> {
  const { visible } = visibleTo(viewer);
  return visible === null
    ? sql`1`
    : sql`EXISTS (SELECT 1 FROM json_each(${visible}) WHERE project GLOB value)`;
}

/** For a table that stores an `Audience`. */
export function isInAudience(viewer: Viewer): Expression<boolean> {
  if (viewer.team === null) return sql`1`;
  return sql`iif(teams IS NULL, ${isVisibleTo(viewer)},
    EXISTS (SELECT 1 FROM json_each(teams) WHERE value IN (${viewer.team.name}, '*')))`;
}
