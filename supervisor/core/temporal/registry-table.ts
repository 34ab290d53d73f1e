import type { Store } from '../store/store.js';

const MIGRATIONS = [
  `CREATE TABLE workflows (
     key TEXT PRIMARY KEY, type TEXT NOT NULL, name TEXT NOT NULL, generation INTEGER NOT NULL DEFAULT 1,
     version INTEGER NOT NULL DEFAULT 1, started INTEGER NOT NULL DEFAULT 0, closed INTEGER NOT NULL DEFAULT 0);`,
  'CREATE INDEX open_workflows ON workflows (key) WHERE NOT closed;',
];

export interface RegisteredWorkflow {
  key: string;
  type: string;
  /** The id of its first generation. */
  name: string;
  generation: number;
  version: number;
  /** Temporal has accepted this generation. */
  started: number;
  closed: number;
}

export function workflowIdOf({ name, generation }: RegisteredWorkflow): string {
  return generation > 1 ? `${name}-generation-${generation}` : name;
}

export class RegistryTable {
  constructor(private readonly store: Store) {
    store.migrate('workflows', MIGRATIONS);
  }

  find(key: string): RegisteredWorkflow | undefined {
    return this.store.statement<RegisteredWorkflow>('SELECT * FROM workflows WHERE key = ?').get(key);
  }

  get(key: string): RegisteredWorkflow {
    const kept = this.find(key);
    if (!kept) throw new Error(`No workflow is kept for ${key}.`);
    return kept;
  }

  open(): RegisteredWorkflow[] {
    return this.store.statement<RegisteredWorkflow>('SELECT * FROM workflows WHERE NOT closed').all();
  }

  add(kept: Pick<RegisteredWorkflow, 'key' | 'type' | 'name'>): void {
    this.store.statement('INSERT INTO workflows (key, type, name) VALUES (@key, @type, @name)').run(kept);
  }

  markStarted(key: string): void {
    this.update(key, 'started = 1');
  }

  renew(key: string, generation: number): void {
    this.store
      .statement('UPDATE workflows SET generation = ?, started = 0 WHERE key = ?')
      .run(generation, key);
  }

  close(key: string): void {
    this.update(key, 'closed = 1');
  }

  nextVersion(key: string): number {
    this.update(key, 'version = version + 1');
    return this.get(key).version;
  }

  private update(key: string, assignments: string): void {
    this.store.statement(`UPDATE workflows SET ${assignments} WHERE key = ?`).run(key);
  }
}
