import { appendFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, jest, test } from '@jest/globals';
import fc from 'fast-check';
import { eventsMissing, sessionTask, toolExecuted } from '../../protocol/events/index.js';
import { MAX_FRAME_BYTES, WireEvent } from '../../protocol/wire.js';
import { failWithFullDisk, silentLog } from '../../test/support/failures.js';
import { scratchFolders } from '../../test/support/scratch.js';
import { Masker } from '../secrets/index.js';
import { type SpooledEvent, SpoolFiles } from './spool-files.js';
import { Spool } from './spool.js';

const newFolder = scratchFolders();
const open = (folder = newFolder(), capacity?: number) =>
  new Spool(folder, new Masker({}, 'the-token-of-hal'), silentLog, capacity);
const read = ({ json }: SpooledEvent) => WireEvent.parse(JSON.parse(json));
const textOf = (event: SpooledEvent) => read(event).data.currentTask;
const useTool = (spool: Spool) => spool.emit(toolExecuted, {}, { tool: 'bash', ok: true, title: 'ls' });

function say(spool: Spool, ...texts: string[]) {
  for (const currentTask of texts) spool.emit(sessionTask, {}, { currentTask });
}

/** What a new connection would send, frame by frame. */
function frames(spool: Spool, after = 0): SpooledEvent[][] {
  const { events, position } = spool.batchAfter(after);
  return events.length === 0 ? [] : [events, ...frames(spool, position)];
}

const texts = (spool: Spool) => frames(spool).map((frame) => frame.map(textOf));
const held = (spool: Spool) => frames(spool).flat().map(read);

function acknowledge(spool: Spool, count = Infinity) {
  for (const { stream, seq } of frames(spool).flat().slice(0, count)) spool.acknowledge(stream, seq);
}

afterEach(() => void jest.restoreAllMocks());

test('events are numbered from 1 and carry their origin', () => {
  const spool = open();
  const origin = { project: 'app', runId: 'r1', sessionId: 's1', key: 'task/1' };
  spool.emit(sessionTask, origin, { currentTask: 'a' });
  say(spool, 'b');

  expect(held(spool)).toMatchObject([
    { seq: 1, type: 'session.task', ...origin, data: { currentTask: 'a' } },
    { seq: 2 },
  ]);
});

test('each start opens a new stream, and older streams drain first', () => {
  const folder = newFolder();
  const starts = Array.from({ length: 12 }, (_, index) => `start ${index}`);
  for (const text of starts) say(open(folder), text);

  const spool = open(folder);
  expect(texts(spool)).toEqual(starts.map((text) => [text]));
  expect(held(spool).map(({ seq }) => seq)).toEqual(starts.map(() => 1));
});

test('a torn line is skipped, and spoils none after it', () => {
  const folder = newFolder();
  const spool = open(folder);
  say(spool, 'a');
  for (const name of readdirSync(folder)) appendFileSync(join(folder, name), '\n{"seq":2,"at":"20');
  say(spool, 'b');

  expect(texts(open(folder))).toEqual([['a', 'b']]);
});

test('an ack releases all up to its number, and only in its stream', () => {
  const spool = open();
  say(spool, 'a', 'b', 'c');
  const { events, position } = spool.batchAfter(0);

  spool.acknowledge('another stream', 3);
  expect(spool.unacknowledged(position)).toBe(3);

  for (const seq of [2, 2, 1]) spool.acknowledge(events[0]?.stream ?? '', seq);
  expect(spool.unacknowledged(position)).toBe(1);
  expect(texts(spool)).toEqual([['c']]);
});

test('a drained spool leaves no file, and goes on numbering', () => {
  const folder = newFolder();
  const spool = open(folder);
  say(spool, 'a', 'b');
  acknowledge(spool);
  expect(readdirSync(folder)).toEqual([]);

  say(spool, 'c');
  expect(held(open(folder))).toMatchObject([{ seq: 3 }]);
});

test.each(['한', '😀', '\u0001'])('frames of %j stay within the size limit', (character) => {
  const spool = open();
  say(spool, ...Array.from({ length: 10 }, () => character.repeat(40_000)));

  expect(texts(spool).flat().join('')).toHaveLength(400_000 * character.length);
  for (const frame of frames(spool)) {
    const text = JSON.stringify({ type: 'events', stream: frame[0]?.stream, items: frame.map(read) });
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(MAX_FRAME_BYTES);
  }
});

test('an event too large for a frame loses its data, and blocks nothing', () => {
  const spool = open();
  say(spool, 'x'.repeat(MAX_FRAME_BYTES), 'next');

  expect(held(spool).map(({ data }) => data)).toEqual([{ tooLarge: true }, { currentTask: 'next' }]);
});

test('a filling spool leaves out tool activity, and says so once each time', () => {
  const spool = open(newFolder(), 4000);
  for (const first of [1, 5]) {
    useTool(spool);
    say(spool, 'x'.repeat(2000));
    useTool(spool);
    useTool(spool);
    say(spool, 'kept');

    const types = [toolExecuted, sessionTask, eventsMissing, sessionTask].map(({ type }) => type);
    expect(held(spool)).toMatchObject(types.map((type, index) => ({ type, seq: first + index })));
    acknowledge(spool);
  }
});

test('a full spool says so and loses nothing, counting what an earlier start left', () => {
  const folder = newFolder();
  say(open(folder), 'x'.repeat(2000));
  const spool = open(folder, 4000);
  const onFull = jest.fn();
  spool.changes.on('full', onFull);

  say(spool, 'fits');
  expect(onFull).not.toHaveBeenCalled();
  say(spool, 'x'.repeat(2000));
  expect(onFull).toHaveBeenCalledTimes(1);
  expect(held(spool)).toHaveLength(3);
});

test('an event that cannot be written is still sent', () => {
  const spool = open();
  jest.spyOn(SpoolFiles.prototype, 'append').mockImplementation(failWithFullDisk);
  say(spool, 'a');

  expect(texts(spool)).toEqual([['a']]);
});

test('drained waits for the events so far, and for no later one', async () => {
  const spool = open();
  await spool.drained();
  say(spool, 'a', 'b');
  const onDrained = jest.fn();
  const drained = spool.drained().then(onDrained);
  say(spool, 'later');

  acknowledge(spool, 1);
  await new Promise(setImmediate);
  expect(onDrained).not.toHaveBeenCalled();

  acknowledge(spool, 1);
  await drained;
  expect(texts(spool)).toEqual([['later']]);
});

/** A spool, a receiver that ignores the numbers that it has, and the frames on their way between them. */
class Exchange {
  readonly folder = newFolder();
  readonly emitted: string[] = [];
  readonly received: unknown[] = [];
  private readonly stored = new Map<string, number>();
  private spool = open(this.folder);
  private position = 0;
  private outbound: SpooledEvent[] = [];
  private acks: [stream: string, seq: number][] = [];

  emit() {
    const text = `event ${this.emitted.length}`;
    this.emitted.push(text);
    say(this.spool, text);
  }

  send() {
    const { events, position } = this.spool.batchAfter(this.position);
    this.outbound.push(...events);
    this.position = position;
  }

  receive() {
    const event = this.outbound.shift();
    if (!event) return;
    const stored = this.stored.get(event.stream) ?? 0;
    if (event.seq > stored) this.received.push(textOf(event));
    this.stored.set(event.stream, Math.max(stored, event.seq));
    this.acks.push([event.stream, Math.max(stored, event.seq)]);
  }

  ack() {
    const ack = this.acks.shift();
    if (ack) this.spool.acknowledge(...ack);
  }

  reconnect() {
    this.position = 0;
    this.outbound = [];
    this.acks = [];
  }

  restart() {
    this.spool = open(this.folder);
    this.reconnect();
  }
}

test('under any interleaving, the receiver sees each event once and in order', () => {
  const flow = ['emit', 'send', 'receive', 'ack'] as const;
  const step = fc.constantFrom(...flow, ...flow, ...flow, 'reconnect', 'restart');

  fc.assert(
    fc.property(fc.array(step, { maxLength: 60, size: 'max' }), (steps) => {
      const exchange = new Exchange();
      for (const name of steps) exchange[name]();
      for (let round = 0; round < steps.length; round++) {
        for (const name of flow.slice(1)) exchange[name]();
      }

      expect(exchange.received).toEqual(exchange.emitted);
      expect(readdirSync(exchange.folder)).toEqual([]);
    }),
    { seed: 20, numRuns: 60 },
  );
});
