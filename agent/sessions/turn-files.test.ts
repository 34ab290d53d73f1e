import { expect, jest, test } from '@jest/globals';
import { failWithFullDisk } from '../../test/support/failures.js';
import { OPEN_END, type OwnershipTracker } from '../repository/ownership/index.js';
import type { SessionRecord } from './record.js';
import { TurnFileTracker } from './turn-files.js';

function tracked() {
  const record = { id: 'ses1', role: null, turn: null, idle: [], tree: null } as unknown as SessionRecord;
  const endWrite = jest.fn<OwnershipTracker['endWrite']>().mockResolvedValue(null);
  const ownership = { beginWrite: async () => {}, followIdleTimes() {}, endWrite };
  return { record, endWrite, files: new TurnFileTracker(record, { ownership, save() {}, logError() {} }) };
}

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
