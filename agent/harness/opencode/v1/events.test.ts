import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { packageFile } from '../../../../platform/paths.js';
import { translateFrame } from './events.js';

const contextLimitOf = (model: string) => (model === 'scripted/big' ? 200_000 : null);

/** The fixtures are streams of opencode 1.19.5 with the scripted model. */
function replay(name: string) {
  return readFileSync(packageFile(`test/fixtures/opencode/${name}.jsonl`), 'utf8')
    .trim()
    .split('\n')
    .flatMap((line) => translateFrame(JSON.parse(line), contextLimitOf));
}

/** opencode repeats its updates, and the log keeps one fact for each key. */
function factsOf(name: string) {
  const keyed = replay(name).flatMap((event) => ('key' in event ? [[event.key, event] as const] : []));
  return [...new Map(keyed).values()];
}

const ofKind = (kind: string) => (event: { kind: string }) => event.kind === kind;

test.each([
  ['tool-turn', 'created tool usage tool usage usage'],
  ['compaction', 'created tool usage usage compacted usage'],
  ['subagent', 'created created usage tool usage usage'],
  ['retry-429', 'created usage'],
  ['error-401', 'created'],
  ['abort', 'created tool'],
])('%s tells: %s', (name, kinds) => {
  expect(factsOf(name).map(({ kind }) => kind)).toEqual(kinds.split(' '));
});

test('a command that exits with 3 is a failed tool call', () => {
  expect(factsOf('tool-turn').filter(ofKind('tool'))).toMatchObject([
    { call: { tool: 'bash', ok: false, title: 'cat a.txt; exit 3' } },
    { call: { tool: 'write', ok: true, title: 'b.txt' } },
  ]);
});

test('usage has the model, its tokens, its cost and its context limit', () => {
  expect(factsOf('retry-429').find(ofKind('usage'))).toMatchObject({
    usage: {
      model: 'scripted/big',
      tokens: { input: 1000, output: 100, reasoning: 0, cacheRead: 0, cacheWrite: 0 },
      costUsd: 0.0045,
      contextLimit: 200_000,
    },
  });
});

test('a subagent names its parent, and has its own usage', () => {
  const [parent, child, usage] = factsOf('subagent');

  expect(parent).toMatchObject({ parentId: null });
  expect(child).toMatchObject({ parentId: parent?.sessionId });
  expect(usage).toMatchObject({ sessionId: child?.sessionId, usage: { tokens: { input: 10_000 } } });
});

test("a session stays busy through the harness's own retries", () => {
  const busy = replay('retry-429').flatMap((event) => (event.kind === 'status' ? [event.busy] : []));
  expect(busy.indexOf(false)).toBe(busy.length - 1);
});

test.each([
  ['error-401', [{ error: { message: 'The API key is not valid.' } }]],
  ['abort', []],
  ['retry-429', []],
])('the failures of %s', (name, failures) => {
  expect(replay(name).filter(ofKind('failure'))).toMatchObject(failures);
});

test('the first frame of a stream asks for a read-back', () => {
  const frame = { payload: { type: 'server.connected', properties: {} } };
  expect(translateFrame(frame, contextLimitOf)).toEqual([{ kind: 'connected' }]);
});

test.each([
  null,
  'text',
  { payload: { type: 'sync' } },
  { payload: { type: 'from.the.future', properties: {} } },
  { payload: { type: 'session.status', properties: {} } },
])('%j gives no event', (frame) => {
  expect(translateFrame(frame, contextLimitOf)).toEqual([]);
});
