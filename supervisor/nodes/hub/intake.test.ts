import { setImmediate as nextTurn } from 'node:timers/promises';
import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { sessionTask } from '../../../protocol/events/index.js';
import type { WireEvent } from '../../../protocol/wire.js';
import { eventLogOn } from '../../../test/support/event-log.js';
import { silentLog } from '../../../test/support/failures.js';
import { fillDisk, PAGES_OF_TEXT } from '../../../test/support/full-store.js';
import type { EventLog } from '../../core/events/log.js';
import { Hooks } from '../../core/hooks.js';
import { onEvent } from '../../core/events/projector.js';
import { Store } from '../../core/store/store.js';
import { Intake, type Sender } from './intake.js';

let store: Store;
let events: EventLog;
let intake: Intake;

beforeEach(() => {
  store = new Store(':memory:');
  store.migrate('tasks', ['CREATE TABLE tasks (text TEXT)']);
  events = eventLogOn(store);
  const projection = onEvent(sessionTask, (_event, { currentTask }) => {
    store.statement('INSERT INTO tasks VALUES (?)').run(currentTask);
    if (currentTask === 'poison') throw new Error('A bug in a projection.');
  });
  events.projector.install({ tasks: { projections: [projection] } });
  intake = newIntake();
});
afterEach(() => store.close());

const newIntake = () =>
  new Intake({ store, events, hooks: new Hooks(), log: silentLog }, { isActive: false });
const column = (sql: string) => store.statement<string>(sql).pluck().all();
const logged = () => column(`SELECT data ->> 'currentTask' FROM events ORDER BY id`);
const projected = () => column('SELECT text FROM tasks');

function event(seq: number, currentTask: string, more: Partial<WireEvent> = {}): WireEvent {
  return { seq, at: '2030-01-01T00:00:00.000Z', type: sessionTask.type, data: { currentTask }, ...more };
}

function connect(id = 'n1') {
  const sender = {
    node: { id, name: `name of ${id}` },
    acknowledge: jest.fn<Sender['acknowledge']>(),
    askToResend: jest.fn<Sender['askToResend']>(),
    send(stream: string, ...items: WireEvent[]) {
      intake.accept(sender, { type: 'events', stream, items });
    },
  };
  return sender;
}

test('frames that arrive together share one commit, and are acknowledged after it', async () => {
  const [a, b] = [connect('a'), connect('b')];
  const acksAtCommit: number[] = [];
  events.changes.on('committed', () => acksAtCommit.push(a.acknowledge.mock.calls.length));
  a.send('old', event(1, 'a1'));
  b.send('old', event(1, 'b1'));
  a.send('old', event(2, 'a2'));
  a.send('new', event(1, 'a3'));
  await nextTurn();

  expect(acksAtCommit).toEqual([0]);
  expect(projected().filter((text) => text !== 'b1')).toEqual(['a1', 'a2', 'a3']);
  expect(a.acknowledge.mock.calls).toEqual([
    ['old', 2],
    ['new', 1],
  ]);
  expect(b.acknowledge.mock.calls).toEqual([['old', 1]]);
});

test('numbers that are stored are ignored and acknowledged again, also after a restart', () => {
  connect().send('s', event(1, 'a'), event(2, 'b'));
  intake.commit();
  intake = newIntake();

  const node = connect();
  node.send('s', event(1, 'a'));
  intake.commit();
  node.send('s', event(2, 'b'), event(3, 'c'));
  intake.commit();

  expect(logged()).toEqual(['a', 'b', 'c']);
  expect(node.acknowledge.mock.calls.map(([, seq]) => seq)).toEqual([2, 3]);
});

test('a gap is told, and the stream goes on', () => {
  const node = connect();
  node.send('s', event(1, 'a'), event(5, 'e'));
  intake.commit();

  expect(column(`SELECT data ->> 'detail' FROM events`)).toContain(
    'Events 2 to 4 of a stream never arrived.',
  );
  expect(node.acknowledge).toHaveBeenCalledWith('s', 5);
});

test("a fact that a node tells twice is kept once, and another node's key is its own", () => {
  const [a, b] = [connect('a'), connect('b')];
  a.send('old', event(1, 'told', { key: 'k' }));
  a.send('new', event(1, 'told again', { key: 'k' }));
  b.send('s', event(1, 'by b', { key: 'k' }));
  intake.commit();

  expect(logged()).toEqual(['told', 'by b']);
  expect(projected()).toEqual(['told', 'by b']);
  expect(a.acknowledge).toHaveBeenCalledWith('new', 1);
});

test('an event whose projection throws is stored, and holds up no other node', () => {
  const [a, b] = [connect('a'), connect('b')];
  a.send('s', event(1, 'before'), event(2, 'poison'), event(3, 'after'));
  b.send('s', event(1, 'by b'));
  intake.commit();

  expect(logged()).toEqual(['before', 'poison', 'after', 'by b']);
  expect(projected()).toEqual(['before', 'by b']);
  expect([a.acknowledge.mock.calls, b.acknowledge.mock.calls]).toEqual([[['s', 3]], [['s', 1]]]);
});

test('events of an unknown type or shape are kept, and project nothing', () => {
  connect().send('s', event(1, 'a', { type: 'from.the.future' }), event(2, '', { data: { currentTask: 7 } }));
  intake.commit();
  expect([logged(), projected()]).toEqual([['a', 7], []]);
});

test('times are stored in UTC, and one that cannot be read is replaced', () => {
  connect().send('s', event(1, 'a', { at: '2030-01-01T09:00:00+09:00' }), event(2, 'b', { at: 'lately' }));
  intake.commit();
  expect(column('SELECT at FROM events')).toEqual([
    '2030-01-01T00:00:00.000Z',
    expect.stringMatching(/^\d.*Z$/),
  ]);
});

test('with a full disk nothing is acknowledged, and what is sent again is stored', () => {
  const items = () => [event(1, 'small'), event(2, PAGES_OF_TEXT)];
  const makeRoom = fillDisk(store);
  const refused = connect();
  refused.send('s', ...items());
  intake.commit();

  expect(refused.acknowledge).not.toHaveBeenCalled();
  // It stays connected, for the brakes.
  expect(refused.askToResend).not.toHaveBeenCalled();
  expect(intake.isHeldBack(refused)).toBe(true);
  expect(logged()).toEqual([]);

  makeRoom();
  refused.send('s', event(3, 'already on its way'));
  const again = connect();
  again.send('s', ...items());
  intake.commit();
  expect(projected()).toEqual(['small', PAGES_OF_TEXT]);
  expect(again.acknowledge).toHaveBeenCalledWith('s', 2);
});
