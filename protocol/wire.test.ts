import { expect, test } from '@jest/globals';
import { thrownBy } from '../test/support/failures.js';
import { HubFrame, NodeFrame, parseFrame } from './wire.js';

const hello = {
  type: 'hello',
  protocol: 1,
  nodeId: 'n1',
  name: 'a',
  hostname: 'a',
  version: '1',
  projects: [],
};
const item = { seq: 1, at: '2030-01-01T00:00:00Z', type: 'from.the.future', project: null, data: { a: 1 } };
const events = (...items: unknown[]) => ({ type: 'events', stream: 's', items });
const result = { type: 'result', key: 'k', ok: false };

test.each<[string, unknown, unknown]>([
  ['a newer hello', { ...hello, protocol: 2, colour: 'red' }, { ...hello, protocol: 2, capabilities: [] }],
  ['an event of an unknown type', events(item), events(item)],
  ['an event with no data', events({ ...item, data: undefined }), events({ ...item, data: {} })],
  ['resources of another shape', { type: 'heartbeat', resources: 'plenty' }, { type: 'heartbeat' }],
  ['an error of another shape', { ...result, error: 'no' }, { ...result, error: null }],
  ['a frame of an unknown type', { type: 'gossip' }, undefined],
])('from a node, %s is not fatal', (_name, frame, parsed) => {
  expect(parseFrame(NodeFrame, JSON.stringify(frame))).toEqual(parsed);
});

test.each([
  { type: 'welcome', protocol: 1, heartbeatSec: 0.5 },
  { type: 'ack', stream: 's', seq: 3 },
  { type: 'request', key: 'k', name: 'from.the.future', args: { a: [1] } },
  { type: 'error', error: { code: 'from_the_future', message: 'No.', hint: '' } },
  { type: 'heartbeat' },
])('from the hub, $type is read without its unknown fields', (frame) => {
  expect(parseFrame(HubFrame, JSON.stringify({ ...frame, colour: 'red' }))).toEqual(frame);
});

test.each([
  ['{"type":', 'not JSON'],
  ['null', '"its top"'],
  ['[]', '"its top"'],
  ['{}', '"type"'],
  ['{"type":7}', '"type"'],
  [JSON.stringify({ ...hello, nodeId: '' }), '"nodeId"'],
  [JSON.stringify(events(item, { ...item, seq: 0 })), '"items.1.seq"'],
  [JSON.stringify(events({ ...item, type: 7 })), '"items.0.type"'],
])('%s is a bad frame: %s', (text, where) => {
  expect(thrownBy(() => parseFrame(NodeFrame, text))).toMatchObject({
    code: 'bad_frame',
    message: expect.stringContaining(where),
  });
});
