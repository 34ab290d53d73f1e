import type { Generated, Kysely } from 'kysely';
import { type Columns, type NewRowOf, type RowOf, toSnakeCase } from './columns.js';
import { type Queries, queryBuilder } from './queries.js';

/** For `queryBuilder`, to join tables. */
export type SchemaOf<Name extends string, Shape extends Columns> = Record<
  Name,
  RowOf<Shape> & { rowid: Generated<number> }
>;

/** Columns that must have these values. Null matches null. */
type Match<Shape extends Columns> = Partial<RowOf<Shape>>;

export type Finder<Row> = (...values: string[]) => Row | undefined;

/** Typed access to one table. Its methods cover the plain queries, and `db` builds any other for `store.queries`. */
export class Table<Name extends string, Shape extends Columns> {
  readonly db: Kysely<SchemaOf<Name, Shape>> = queryBuilder();
  private readonly name: string;
  private readonly sqlNames: Map<string, string>;

  constructor(
    private readonly queries: Queries,
    name: Name,
    columns: Shape,
  ) {
    this.name = toSnakeCase(name);
    this.sqlNames = new Map(Object.keys(columns).map((key) => [key, `"${toSnakeCase(key)}"`]));
    queries.declare(this.name, columns);
  }

  find(match: Match<Shape>): RowOf<Shape> | undefined {
    return this.select(match, 'LIMIT 1')[0];
  }

  /** `find` by these columns, with its SQL built once. It is for the path of each event. */
  finder(...columns: (keyof Shape & string)[]): Finder<RowOf<Shape>>;
  finder(...columns: string[]): Finder<object> {
    const [where] = this.where(Object.fromEntries(columns.map((name) => [name, ''])));
    const sql = `SELECT * FROM ${this.name} ${where} LIMIT 1`;
    return (...values) => this.queries.read(sql, values)[0];
  }

  get(match: Match<Shape>): RowOf<Shape> {
    const row = this.find(match);
    if (!row) throw new Error(`The table ${this.name} has no row with ${JSON.stringify(match)}.`);
    return row;
  }

  has(match: Match<Shape>): boolean {
    const [where, values] = this.where(match);
    return this.queries.read(`SELECT 1 FROM ${this.name} ${where} LIMIT 1`, values).length > 0;
  }

  /** Oldest first. The plus keeps SQLite from choosing its index for that order. */
  all(match: Match<Shape> = {}): RowOf<Shape>[] {
    return this.select(match, 'ORDER BY +rowid');
  }

  newest(match: Match<Shape>): RowOf<Shape> | undefined {
    return this.select(match, 'ORDER BY rowid DESC LIMIT 1')[0];
  }

  /** `before` is a row number, as of a page's last row. */
  newestFirst(match: Match<Shape>, limit: number, before: number = Number.MAX_SAFE_INTEGER): RowOf<Shape>[] {
    return this.select(match, 'AND rowid < ? ORDER BY rowid DESC LIMIT ?', [before, limit]);
  }

  /** Gives whether it has written. With `update`, a row that is in the way gets the columns that are given. */
  insert(row: NewRowOf<Shape>, onConflict?: 'ignore' | 'update'): boolean {
    const [names, values] = this.split(row);
    const updates = names.map((name) => `${name} = excluded.${name}`);
    const action = onConflict === 'update' ? `UPDATE SET ${updates.join()}` : 'NOTHING';
    const insert = `INSERT INTO ${this.name} (${names.join()}) VALUES (${names.map(() => '?').join()})`;
    return this.queries.write(onConflict ? `${insert} ON CONFLICT DO ${action}` : insert, values) > 0;
  }

  /** These two give how many rows they have changed. */
  update(match: Match<Shape>, changes: Partial<RowOf<Shape>>): number {
    const [[names, values], [where, matched]] = [this.split(changes), this.where(match)];
    const assignments = names.map((name) => `${name} = ?`).join();
    return names.length === 0
      ? 0
      : this.queries.write(`UPDATE ${this.name} SET ${assignments} ${where}`, [...values, ...matched]);
  }

  delete(match: Match<Shape>): number {
    const [where, values] = this.where(match);
    return this.queries.write(`DELETE FROM ${this.name} ${where}`, values);
  }

  private select(match: Match<Shape>, tail: string, more?: unknown[]): RowOf<Shape>[];
  private select(match: Match<Shape>, tail: string, more: unknown[] = []): object[] {
    const [where, values] = this.where(match);
    return this.queries.read(`SELECT * FROM ${this.name} ${where} ${tail}`, [...values, ...more]);
  }

  /** An undefined value matches no row, so that a missing id can never widen a query. */
  private where(match: object): [string, unknown[]] {
    const conditions = Object.entries(match).map(
      ([key, value]) => `${this.sqlNames.get(key)} ${value === null ? 'IS NULL' : '= ?'}`,
    );
    const values = Object.values(match).filter((value) => value !== null);
    return [`WHERE ${conditions.join(' AND ') || 'TRUE'}`, values];
  }

  /** Leaves out what is undefined, or is no column. */
  private split(row: object): [names: string[], values: unknown[]] {
    const given = Object.entries(row).filter(([key, value]) => value !== undefined && this.sqlNames.has(key));
    return [given.map(([key]) => this.sqlNames.get(key) ?? ''), given.map(([, value]) => value)];
  }
}
