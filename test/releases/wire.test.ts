import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { EVENT_TYPES } from '../../protocol/events/index.js';
import { HubFrame, NodeFrame, parseFrame } from '../../protocol/wire.js';
import { REQUEST_TYPES } from '../../scripts/reference/request-types.js';
import { FakeNode } from '../support/fake-node.js';
import { Stack } from '../support/stack.js';
import { retiredRequestsOf } from './breaks.js';
import { Release } from './release.js';

describe.each(Release.all())('the wire of $name', (release) => {
  const recording = release.jsonLines('wire.jsonl');
  const framesOf = (type: string) =>
    recording.map(({ frame }) => frame).filter((frame) => frame.type === type);
  const events = framesOf('events').flatMap(({ items }) => items);
  let stack: Stack;

  beforeAll(async () => {
    stack = await Stack.prepare();
    await stack.startSupervisor();
  });
  afterAll(() => stack.destroy());

  test('both ends read every frame, event, request and result, but for the retired requests', () => {
    for (const { from, frame } of recording)
      expect(parseFrame<object>(from === 'hub' ? HubFrame : NodeFrame, JSON.stringify(frame))).toMatchObject(
        frame,
      );

    for (const { type, data } of events)
      expect(EVENT_TYPES.find((known) => known.type === type)?.data.parse(data)).toBeDefined();

    const answers = framesOf('result').filter(({ ok }) => ok);
    const retired = retiredRequestsOf(release.name);
    for (const { key, name, args } of framesOf('request').filter((frame) => !retired.includes(frame.name))) {
      const request = REQUEST_TYPES.find((known) => known.name === name);
      expect(request?.args.parse(args)).toBeDefined();
      for (const { value } of answers.filter((answer) => answer.key === key))
        expect(request?.result.parse(value)).toBeDefined();
    }
  });

  test('the hub welcomes its node, and stores and acknowledges all that it sends, but asks nothing of it', async () => {
    const { api } = stack;
    const [hello] = framesOf('hello');
    const node = await FakeNode.connect(api);
    node.send(hello);
    expect(await node.receives('welcome')).toMatchObject({
      heartbeatSec: framesOf('welcome')[0].heartbeatSec,
    });

    for (const frame of [...framesOf('heartbeat'), ...framesOf('events')]) node.send(frame);
    await node.receives('ack', ({ seq }) => seq === events.at(-1).seq);
    expect(await api.nodes()).toMatchObject([
      { id: hello.nodeId, name: hello.name, version: hello.version, needsUpgrade: true },
    ]);

    const toolsIn = (list) =>
      list.filter(({ type }) => type === 'tool.execute.after').map(({ data }) => data);
    expect(toolsIn(events)).not.toEqual([]);
    expect(toolsIn(await api.events())).toEqual(toolsIn(events));
    expect(node.frames.filter(({ type }) => type === 'error' || type === 'request')).toEqual([]);
  });
});
