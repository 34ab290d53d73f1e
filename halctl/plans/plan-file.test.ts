import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { scratchFolders } from '../../test/support/scratch.js';
import { readPlanFile } from './plan-file.js';

const newFolder = scratchFolders();

function read(name: string, text: string | null) {
  const file = join(newFolder(), name);
  if (text !== null) writeFileSync(file, text);
  return readPlanFile(file, {});
}

test('a plan with a map of tasks and rootTaskIds is read', () => {
  const first = { id: 'task-1', agentName: 'general', prompt: 'Search for X', dependencies: [] };
  const second = { id: 'task-2', agentName: 'build', prompt: 'Implement X', dependencies: ['task-1'] };
  const plan = { tasks: { 'task-1': first, 'task-2': second }, rootTaskIds: ['task-1'] };

  expect(read('plan.json', JSON.stringify(plan)).tasks).toEqual([first, second]);
});

function refusal(message: string, hint: string) {
  const body = { message: expect.stringContaining(message), hint: expect.stringContaining(hint) };
  return expect.objectContaining({ exitStatus: 2, body: expect.objectContaining(body) });
}

test('a plan over 1 MiB is refused', () => {
  const tasks = Array.from({ length: 12 }, (_, id) => ({ id, prompt: '가'.repeat(30_000) }));
  expect(() => read('plan.json', JSON.stringify({ tasks }))).toThrow(refusal('1 MiB', 'Split the plan'));
});
