import * as z from 'zod';
import type { Card } from '../cards.js';

export const API_PREFIX = '/api/v1';

export const ACCESS_LEVELS = ['viewer', 'operator', 'admin'] as const;
export type Access = (typeof ACCESS_LEVELS)[number];

export function hasAccess({ access }: { access: Access }, needed: Access): boolean {
  return ACCESS_LEVELS.indexOf(access) >= ACCESS_LEVELS.indexOf(needed);
}

/** Whether an actor may run a command at all. Limiting its data to the actor's team is a separate step. */
export function mayRunCommand(
  actor: { access: Access; team: unknown },
  command: Pick<Command, 'access' | 'fleetWide'>,
): boolean {
  return hasAccess(actor, command.access) && !(command.fleetWide && actor.team !== null);
}

export interface Route {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  /**
   * Under API_PREFIX. A `{name}` is filled from the arguments, and a last `/{name?}` may be left out.
   * The other arguments go in the query or the JSON body.
   */
  path: string;
  status: 200 | 202;
}

/** The paths that a route answers on: two if its last part is optional, the longer one first. */
export function pathsOf({ path }: Pick<Route, 'path'>): string[] {
  return [...new Set([path.replace('?}', '}'), path.replace(/\/\{\w+\?\}$/, '')])];
}

/** A command's arguments, not yet validated. */
export type Input = Record<string, unknown>;

/** How people type a command. Every argument that is not positional is a flag, and an optional one may be either. */
export interface Usage {
  positionals: string[];
  /** Whole command lines, without the program's name. */
  examples: string[];
  /** Adjusts what a person typed, before it is validated. */
  prepare?(input: Input): Input;
}

export interface Command<Args extends z.ZodObject = z.ZodObject, Result = unknown> {
  name: string;
  summary: string;
  access: Access;
  /** It affects every team, so an actor who belongs to a team may not run it. */
  fleetWide?: true;
  /** Its result holds a secret, so it is never stored and must not be shown in a shared channel. */
  secret?: true;
  /** The client's timeout, for a command that may take longer than usual. */
  takesMs?: number;
  route: Route;
  /** Without this, the command is only available through the API. */
  usage?: Usage;
  args: Args;
  result: z.ZodType<Result>;
  view(result: Result, args: z.infer<Args>, now: Date): Card;
  /** For a command that checks something. halctl exits 1 if it did not pass. */
  passed?(result: Result): boolean;
}

/** Runs a command on behalf of a user, over HTTP or in process. */
export type Ask = <Result>(command: Command<z.ZodObject, Result>, input: Input) => Promise<Result>;

type CommandDefinition<Args extends z.ZodObject, Result> = Omit<Command<Args, Result>, 'view'> &
  Partial<Pick<Command<Args, Result>, 'view'>>;

/** An API-only command may omit `view`, which then prints JSON. */
export function defineCommand<Args extends z.ZodObject, Result>(
  command: CommandDefinition<Args, Result>,
): Command<Args, Result> {
  return { view: (result) => ({ preformatted: JSON.stringify(result, null, 2) }), ...command };
}

export const pageSize = z.coerce.number().int().min(1).max(1000);

export const paging = {
  limit: pageSize.default(100).describe('The most items to return'),
  after: z.string().optional().describe('The `next` of the page before'),
};

/** Paging for a list that is only useful whole: there is no limit by default. */
export const optionalPaging = {
  ...paging,
  limit: pageSize.optional().describe('The most items to return; else all'),
};

export const target = z.string().min(1).describe('A project, a run id or a session id');

/** Free text, passed on exactly as typed. */
export function freeText(limit: number): z.ZodString {
  return z
    .string()
    .max(limit, `must be at most ${limit} characters; put long text in a file in the project and name it`)
    .regex(/\S/, 'must not be empty')
    .regex(/^[^\0]*$/, 'must not hold a NUL character');
}

export const modelName = z
  .string()
  .regex(/^[^/\s]+\/\S+$/, 'must be provider/model, as in anthropic/claude-sonnet-4-5');
