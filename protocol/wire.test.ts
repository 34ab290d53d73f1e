import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { thrownBy } from '../test/support/failures.js';
import { codeOf } from './errors.js';
import { HubFrame, NodeFrame, parseFrame } from './wire.js';

const FRAMES = [
  {
    type: 'hello',
    protocol: 1,
    nodeId: 'n',
    name: 'n',
    hostname: 'h',
    version: '1',
    projects: [{ name: 'a', directory: '/a' }],
  },
  { type: 'events', stream: 's', items: [{ seq: 1, at: '', type: 'session.busy', data: { a: [1] } }] },
  { type: 'result', key: 'k', ok: false, error: { code: 'c', message: 'm' } },
  { type: 'heartbeat', resources: { cpuPercent: 1, ramUsedMb: 1, diskUsedGb: 1 }, problems: ['p'] },
  { type: 'welcome', protocol: 1, heartbeatSec: 1 },
  { type: 'ack', stream: 's', seq: 1 },
  { type: 'request', key: 'k', name: 'n', args: {} },
];

const frame = fc.constantFrom<object>(...FRAMES);
const withAnotherValue = fc
  .tuple(frame, fc.nat(), fc.jsonValue())
  .map(([sound, index, value]) =>
    JSON.stringify({ ...sound, [Object.keys(sound)[index % 7] ?? '__proto__']: value }),
  );
const spliced = fc
  .tuple(
    frame,
    fc.nat(120),
    fc.nat(10),
    fc.oneof(
      fc.string({ unit: 'binary', maxLength: 5 }),
      fc.constantFrom('[', '{', '"', 'null', '1e999', '\\ud800'),
    ),
  )
  .map(
    ([sound, at, length, inserted]) =>
      JSON.stringify(sound).slice(0, at) + inserted + JSON.stringify(sound).slice(at + length),
  );

test('any text is a frame that can be stored, one to ignore, or a bad_frame', () => {
  const outcomes = new Set<string>();
  fc.assert(
    fc.property(fc.oneof(withAnotherValue, spliced, fc.json(), fc.string({ unit: 'binary' })), (text) => {
      for (const schema of [NodeFrame, HubFrame]) {
        try {
          outcomes.add(JSON.stringify(parseFrame<unknown>(schema, text)) === undefined ? 'ignored' : 'read');
        } catch (error) {
          outcomes.add(codeOf(error) ?? String(error));
        }
      }
    }),
    { seed: 10, numRuns: 3000 },
  );
  expect(outcomes).toEqual(new Set(['read', 'ignored', 'bad_frame']));
});

test('a frame may be 64 levels deep, and no deeper', () => {
  const nested = (levels: number) =>
    `{"type":"result","key":"k","ok":true,"value":${'['.repeat(levels - 1)}${']'.repeat(levels - 1)}}`;
  expect(parseFrame(NodeFrame, nested(64))).toMatchObject({ ok: true });
  for (const levels of [65, 400_000])
    expect(thrownBy(() => parseFrame(NodeFrame, nested(levels)))).toMatchObject({ code: 'bad_frame' });
});
