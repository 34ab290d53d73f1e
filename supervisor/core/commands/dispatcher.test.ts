import { afterEach, beforeEach, describe, expect, jest, test } from '@jest/globals';
import * as z from 'zod';
import { type Access, CATALOGUE, defineCommand } from '../../../protocol/commands/index.js';
import { createSecretMasker } from '../../../protocol/config/secrets.js';
import { HalError } from '../../../protocol/errors.js';
import { fillDisk, PAGES_OF_TEXT } from '../../../test/support/full-store.js';
import type { Actor } from '../access/actor.js';
import { Hooks } from '../hooks.js';
import { Store } from '../store/store.js';
import { Audit } from './audit.js';
import { Dispatcher } from './dispatcher.js';
import { handle, prepareThenHandle } from './handler.js';

function command(name: string, method: 'GET' | 'POST' = 'POST') {
  return defineCommand({
    name,
    summary: '',
    access: 'operator',
    route: { method, path: `/${name}`, status: 200 },
    args: z.strictObject({ text: z.string() }),
    result: z.number(),
    view: () => ({}),
  });
}

const [note, slowNote, brake, count] = [
  command('note'),
  command('slow'),
  command('brake'),
  command('count', 'GET'),
];
const secretNote = { ...command('secret'), secret: true as const };
const actor = (access: Access, name = 'kim'): Actor => ({ name, access, team: null, surface: 'rest' });
const kim = actor('operator');
const A = { text: 'a' };

const unrecorded = jest.fn(async () => {});
let store: Store;
let dispatcher: Dispatcher;

const column = (sql: string) => store.statement<string>(sql).pluck().all();
const notes = () => column('SELECT text FROM notes');
const outcomes = () => column('SELECT outcome FROM audit');

function addNote({ text }: { text: string }) {
  store.statement('INSERT INTO notes VALUES (?)').run(text);
  if (text === 'refuse') throw new HalError('run_finished', 'Too late.');
  return notes().length;
}

beforeEach(() => {
  unrecorded.mockClear();
  store = new Store(':memory:');
  store.migrate('notes', ['CREATE TABLE notes (text TEXT)']);
  dispatcher = new Dispatcher(store, new Audit(store, new Hooks(), createSecretMasker([])), [
    ...CATALOGUE.map((listed) => handle(listed, () => null)),
    handle(note, addNote),
    handle(secretNote, addNote),
    prepareThenHandle(slowNote, async (args) => () => addNote(args)),
    handle(brake, addNote, { unrecorded }),
    handle(count, () => notes().length),
  ]);
});
afterEach(() => {
  jest.restoreAllMocks();
  store.close();
});

test('every command of the catalogue needs a handler', () => {
  expect(() => new Dispatcher(store, new Audit(store, new Hooks(), createSecretMasker([])), [])).toThrow(
    'No capability handles',
  );
});

describe('access and audit', () => {
  test.each<Access>(['operator', 'admin'])(
    'a change by an %s is audited, and a read is not',
    async (access) => {
      expect(await dispatcher.dispatch(note, A, actor(access))).toBe(1);
      expect(await dispatcher.dispatch(count, A, actor(access))).toBe(1);
      expect(store.statement('SELECT * FROM audit').all()).toMatchObject([
        { actor: 'kim', surface: 'rest', command: 'note', args: '{"text":"a"}', outcome: 'ok' },
      ]);
    },
  );

  test('a read needs its access level too', async () => {
    await expect(dispatcher.dispatch(count, A, actor('viewer'))).rejects.toMatchObject({ code: 'forbidden' });
  });

  test.each<[string, Access, unknown, string]>([
    ['forbidden', 'viewer', A, 'note needs operator access, and you have viewer.'],
    ['bad_request', 'operator', {}, 'text: is required.'],
    ['run_finished', 'operator', { text: 'refuse' }, 'Too late.'],
  ])('a refusal (%s) changes nothing, and is audited', async (code, access, input, message) => {
    await expect(dispatcher.dispatch(note, input, actor(access))).rejects.toMatchObject({ code, message });
    expect([notes(), outcomes()]).toEqual([[], [code]]);
  });
});

describe('an idempotency key', () => {
  test('gives a repeat the first result, and belongs to its actor', async () => {
    expect(await dispatcher.dispatch(note, A, kim, 'k')).toBe(1);
    expect(await dispatcher.dispatch(note, A, kim, 'k')).toBe(1);
    expect(await dispatcher.dispatch(note, A, actor('operator', 'lee'), 'k')).toBe(2);
    expect(await dispatcher.dispatch(note, A, kim)).toBe(3);
  });

  test('keeps no secret result, and refuses the repeat', async () => {
    expect(await dispatcher.dispatch(secretNote, A, kim, 'k')).toBe(1);
    await expect(dispatcher.dispatch(secretNote, A, kim, 'k')).rejects.toMatchObject({
      code: 'secret_not_kept',
    });
    expect([notes(), column('SELECT result FROM idempotency')]).toEqual([['a'], ['null']]);
  });

  test('makes concurrent twins act once', async () => {
    const twins = [1, 2].map(() => dispatcher.dispatch(slowNote, A, kim, 'k'));
    expect(await Promise.all(twins)).toEqual([1, 1]);
    expect(outcomes()).toEqual(['ok']);
  });

  test('is refused for other arguments or another command', async () => {
    await dispatcher.dispatch(note, A, kim, 'k');
    const mismatch = { code: 'idempotency_mismatch' };
    await expect(dispatcher.dispatch(note, { text: 'b' }, kim, 'k')).rejects.toMatchObject(mismatch);
    await expect(dispatcher.dispatch(brake, A, kim, 'k')).rejects.toMatchObject(mismatch);
  });

  test('is not used up by a refusal, and is free again after a day', async () => {
    await expect(dispatcher.dispatch(note, { text: 'refuse' }, kim, 'k')).rejects.toThrow('Too late.');
    expect(await dispatcher.dispatch(note, A, kim, 'k')).toBe(1);

    jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 24 * 3_600_000);
    expect(await dispatcher.dispatch(note, A, kim, 'k')).toBe(2);
  });
});

describe('with a full disk', () => {
  const large = { text: PAGES_OF_TEXT };
  beforeEach(() => void fillDisk(store));

  test('a brake acts, and says that it is unrecorded', async () => {
    await expect(dispatcher.dispatch(brake, large, kim)).rejects.toMatchObject({
      code: 'storage_failed',
      message: expect.stringMatching(/told to brake.*could not record it/),
    });
    expect(unrecorded).toHaveBeenCalledTimes(1);
  });

  test('a brake that is refused does not act, nor does any other command', async () => {
    await expect(dispatcher.dispatch(brake, large, actor('viewer'))).rejects.toThrow('needs operator');
    await expect(dispatcher.dispatch(brake, { text: 'refuse' }, kim)).rejects.toThrow('Too late.');
    const failure = await dispatcher.dispatch(note, large, kim).catch((error) => HalError.from(error));

    expect(failure).toMatchObject({ code: 'storage_failed' });
    expect(unrecorded).not.toHaveBeenCalled();
    expect(notes()).toEqual([]);
  });
});
