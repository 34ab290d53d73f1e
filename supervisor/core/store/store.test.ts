import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, jest, test } from '@jest/globals';
import { thrownBy } from '../../../test/support/failures.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { Store } from './store.js';

const CREATE = 'CREATE TABLE notes (text TEXT)';
const insert = (text: string) => `INSERT INTO notes VALUES ('${text}')`;

const newFolder = scratchFolders();
const newFile = () => join(newFolder(), 'hal.db');
const opened: Store[] = [];

function open(file: string, capabilities: Record<string, string[]> = { notes: [CREATE] }) {
  const store = new Store(file);
  opened.push(store);
  for (const [name, migrations] of Object.entries(capabilities)) store.migrate(name, migrations);
  store.seal();
  return store;
}

const add = (store: Store, text: string) => void store.statement(insert(text)).run();
const notes = (store: Store) => store.statement<string>('SELECT text FROM notes').pluck().all();

function fail(): never {
  throw new Error('failed');
}

afterEach(() => {
  for (const store of opened.splice(0)) store.close();
});

describe('opening', () => {
  test('commits are durable: WAL, and synchronous=FULL', () => {
    const store = open(newFile());
    expect(store.statement('PRAGMA journal_mode').get()).toEqual({ journal_mode: 'wal' });
    expect(store.statement('PRAGMA synchronous').get()).toEqual({ synchronous: 2 });
  });

  test('each migration is applied once, and a failed upgrade not at all', () => {
    const file = newFile();
    const first = [CREATE, insert('a')];
    open(file, { notes: first });

    expect(() => open(file, { notes: [...first, insert('half'), 'NONSENSE'] })).toThrow('NONSENSE');
    open(file, { notes: [...first, insert('b')] });
    expect(notes(open(file, { notes: [...first, insert('b')] }))).toEqual(['a', 'b']);
  });

  test.each<[string, Record<string, string[]>]>([
    ['a migration', { notes: [CREATE, insert('a')] }],
    ['a capability', { notes: [CREATE], plans: ['CREATE TABLE plans (id)'] }],
  ])('a database with %s that this version lacks is refused', (_name, newer) => {
    const file = newFile();
    open(file, newer);
    expect(thrownBy(() => open(file))).toMatchObject({ code: 'data_folder_newer' });
  });

  test('a file that is no database is refused by name', () => {
    const file = newFile();
    writeFileSync(file, 'not a database'.repeat(100));
    expect(() => open(file)).toThrow(`${file} is not a usable database.`);
  });
});

describe('transactions', () => {
  test('each hook runs once, on its side of the outermost commit', () => {
    const file = newFile();
    const [store, reader] = [open(file), open(file)];
    const seen: string[][] = [];
    const look = () => void seen.push(notes(reader));

    const result = store.transaction(() => {
      for (const text of ['a', 'b']) {
        store.transaction(() => {
          add(store, text);
          store.beforeCommit(look);
          store.afterCommit(look);
        });
      }
      return 'result';
    });
    store.transaction(() => {});

    expect(result).toBe('result');
    expect(seen).toEqual([[], ['a', 'b']]);
  });

  test.each<[string, (store: Store) => void]>([
    ['the work', fail],
    ['a hook before the commit', (store) => store.beforeCommit(fail)],
  ])('a failure in %s undoes the writes and forgets the hooks', (_name, spoil) => {
    const store = open(':memory:');
    const hook = jest.fn();
    const work = () => {
      store.transaction(() => add(store, 'undone'));
      store.afterCommit(hook);
      spoil(store);
    };

    expect(() => store.transaction(work)).toThrow('failed');
    store.transaction(() => add(store, 'kept'));
    expect(notes(store)).toEqual(['kept']);
    expect(hook).not.toHaveBeenCalled();
  });

  test('a nested one that fails takes back only its own writes, hooks and buffers', () => {
    const store = open(':memory:');
    const [outer, inner, undo] = [jest.fn(), jest.fn(), jest.fn()];
    const pending: string[] = [];
    const buffer = {
      flush: () => pending.splice(0).forEach((text) => add(store, text)),
      discard: () => void pending.splice(0),
    };
    const addLater = (text: string) => {
      pending.push(text);
      store.flushLater(buffer);
    };
    const failing = () => {
      add(store, 'undone');
      addLater('discarded');
      store.afterCommit(inner);
      store.afterRollback(undo);
      fail();
    };

    store.transaction(() => {
      addLater('before');
      store.afterCommit(outer);
      expect(() => store.transaction(failing)).toThrow('failed');
      addLater('after');
    });
    expect(notes(store)).toEqual(['before', 'after']);
    expect([outer, inner, undo].map(({ mock }) => mock.calls.length)).toEqual([1, 0, 1]);
  });

  test('a hook may add hooks, and open a transaction after the commit', () => {
    const store = open(':memory:');
    const after = () => store.transaction(() => add(store, 'after'));
    store.transaction(() => {
      store.beforeCommit(() => {
        store.beforeCommit(() => add(store, 'before'));
        store.afterCommit(after);
      });
    });
    expect(notes(store)).toEqual(['before', 'after']);
  });
});
