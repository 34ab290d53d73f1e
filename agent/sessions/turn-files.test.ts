import { expect, jest, test } from '@jest/globals';
import { failWithFullDisk } from '../../test/support/failures.js';
import { OPEN_END, type OwnershipTracker } from '../repository/ownership/index.js';
import { TurnFileTracker } from './turn-files.js';

function tracked(turn: object | null = null, subagents: Record<string, number | undefined> = {}) {
  const record = { id: 'ses1', role: null, turn, idle: [], tree: null };
  const endWrite = jest.fn<OwnershipTracker['endWrite']>().mockResolvedValue(null);
  const ownership = { beginWrite: async () => {}, followIdleTimes() {}, endWrite, isWorktree: () => false };
  const harness = {
    history: async () => Object.keys(subagents).map((sessionId) => ({ kind: 'created', sessionId })),
    inspect: async ({ id }: { id: string }) => ({ quietSince: subagents[id] }),
  };
  const files = new TurnFileTracker(record, { ownership, harness, save() {}, logError() {} });
  return { record, endWrite, files };
}

test.each([
  ['no tool runs', 100, {}, [[100, OPEN_END]]],
  ['a tool runs', undefined, {}, []],
  ["a subagent's last tool was later", 100, { early: 50, late: 200 }, [[200, OPEN_END]]],
  ["a subagent's tool runs", 100, { child: undefined }, []],
])("an earlier agent's turn is idle since its last tool: %s", async (_, quietSince, subagents, idle) => {
  const { endWrite, files } = tracked({}, subagents);
  await files.onInspected({ quietSince });
  await files.afterTurn();
  expect(endWrite.mock.lastCall?.[3]).toEqual(idle);
});

test('a turn that is open when the agent stops is idle from then', () => {
  const { record, files } = tracked({});
  files.afterShutdown();
  expect(record.idle).toEqual([[expect.closeTo(Date.now(), -4), OPEN_END]]);
});

test("the time after an end that could not be recorded stays in the session's record, until the next turn", async () => {
  const { record, endWrite, files } = tracked();
  endWrite.mockImplementationOnce(failWithFullDisk);
  await files.beforeTurn();
  await files.afterTurn();
  expect(record.idle).toEqual([[expect.any(Number), OPEN_END]]);

  await files.beforeTurn();
  expect(record.idle[0]?.[1]).toBeLessThanOrEqual(Date.now());
  await files.afterTurn();
  expect(record.idle).toEqual([]);
});
