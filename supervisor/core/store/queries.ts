import type Database from 'better-sqlite3';
import {
  CamelCasePlugin,
  type Compilable,
  DummyDriver,
  Kysely,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from 'kysely';
import * as z from 'zod';
import { type Columns, decoderOf, encode, toCamelCase, toSnakeCase } from './columns.js';

const ColumnInfo = z.object({ name: z.string(), notnull: z.number(), pk: z.number() });

/** It only builds and compiles. `Queries` runs the result, as better-sqlite3 is synchronous. */
export function queryBuilder<Tables>(): Kysely<Tables> {
  return new Kysely<Tables>({
    plugins: [new CamelCasePlugin()],
    dialect: {
      createAdapter: () => new SqliteAdapter(),
      createDriver: () => new DummyDriver(),
      createIntrospector: (db) => new SqliteIntrospector(db),
      createQueryCompiler: () => new SqliteQueryCompiler(),
    },
  });
}

type Reader = (values: unknown[]) => object[];

/** Runs typed queries. Each is prepared once, and its rows are decoded as their tables have declared. */
export class Queries {
  private readonly tables = new Map<string, Columns>();
  private readonly readers = new Map<string, Reader>();
  private readonly writers = new Map<string, Database.Statement>();

  constructor(private readonly db: Database.Database) {}

  /** Throws if the migrations have not made the table as it is declared. */
  declare(table: string, columns: Columns): void {
    if ((this.tables.get(table) ?? columns) !== columns)
      throw new Error(`The table ${table} is declared twice.`);
    const stored = ColumnInfo.array().parse(this.db.pragma(`table_info(${table})`));
    for (const [name, schema] of Object.entries(columns)) {
      const found = stored.find((info) => info.name === toSnakeCase(name));
      if (!found) throw new Error(`The table ${table} has no column for ${name}.`);
      if (!found.notnull && !found.pk && !schema.safeParse(null).success)
        throw new Error(`${table}.${found.name} can be null, and is not declared so.`);
    }
    this.tables.set(table, columns);
  }

  all<Row>(query: Compilable<Row>): Row[];
  all(query: Compilable): unknown[] {
    const { sql, parameters } = query.compile();
    return this.read(sql, parameters);
  }

  first<Row>(query: Compilable<Row>): Row | undefined {
    return this.all(query)[0];
  }

  /** Gives how many rows it has changed. */
  run(query: Compilable): number {
    const { sql, parameters } = query.compile();
    return this.write(sql, parameters);
  }

  read(sql: string, values: readonly unknown[]): object[] {
    const reader = this.readers.get(sql) ?? this.readerFor(sql);
    this.readers.set(sql, reader);
    return reader(values.map(encode));
  }

  write(sql: string, values: readonly unknown[]): number {
    const statement = this.writers.get(sql) ?? this.db.prepare(sql);
    this.writers.set(sql, statement);
    return statement.run(values.map(encode)).changes;
  }

  private readerFor(sql: string): Reader {
    const statement = this.db.prepare<unknown[], unknown[]>(sql).raw();
    const fields = statement.columns().map(({ name, table, column }) => {
      const schema = this.tables.get(table ?? '')?.[toCamelCase(column ?? '')];
      return { name: toCamelCase(name), decode: schema && decoderOf(schema) };
    });
    // Copies of one object share its shape, which keeps wide rows quick.
    const blank: Record<string, unknown> = Object.fromEntries(fields.map(({ name }) => [name, null]));

    return (values) =>
      statement.all(values).map((stored) => {
        const row = { ...blank };
        fields.forEach(({ name, decode }, index) => {
          const value = stored[index];
          row[name] = decode && value !== null ? decode(value) : value;
        });
        return row;
      });
  }
}
