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

test.each([
  ['plan.yaml', 'tasks: {a: Do a thing}'],
  ['plan.yaml', 'verify:\ntasks:\n  - id: a\n    prompt: Do a thing\n    dependencies:\n'],
  ['plan.json', '// The first\n[{"id": "a", "prompt": "Do a thing"}] // task'],
  ['plan.json', '[\n  // The first\n  {"id": "a", "prompt": "Do a thing"},\n]'],
  ['plan.yaml', '# Old line ends\rtasks:\r  a: Do a thing\r'],
  ['plan.yaml', 'tasks:\n\u00a0\u00a0a:\u00a0Do a thing'],
  ['plan.yaml', '```yaml\ntasks: {a: Do a thing}\n```\n'],
  ['plan', '```json\r\n{"tasks": {"a": "Do a thing"}}\r\n```'],
  ['plan', '{"tasks": {"a": "Do a thing"}}'],
])('%s may be %j', (name, text) => {
  expect(read(name, text)).toEqual({ tasks: [{ id: 'a', prompt: 'Do a thing', dependencies: [] }] });
});

test.each([
  ['plan.yaml', '- {id: 1.1, prompt: A}\n- {id: 1.10, prompt: B, dependencies: [1.1]}'],
  ['plan.yaml', 'tasks:\n  1.1: A\n  1.10: {prompt: B, dependencies: [1.1]}'],
  ['plan.json', '[{"id": 1.1, "prompt": "A"}, {"id": 1.10, "prompt": "B", "dependencies": [1.1]}]'],
])('ids in %s are read as they are written: %j', (name, text) => {
  expect(read(name, text).tasks).toMatchObject([{ id: '1.1' }, { id: '1.10', dependencies: ['1.1'] }]);
});

test.each([
  ['plan.json', '[\n{"id": "a" "prompt": "A"}]', 'plan.json:2: a comma is missing'],
  ['plan.json', '{"tasks": {"a": "A", "a": "B"}}', 'is set twice'],
  ['plan.yaml', 'tasks: {a: A, a: B}', 'plan.yaml: Map keys must be unique'],
  ['plan.yaml', 'Do a thing', 'tasks must be a list'],
  ['plan.yaml', '', 'tasks is missing'],
  ['plan.yaml', null, 'there is no such file'],
])('%s with %j is refused as a plan', (name, text, message) => {
  expect(() => read(name, text)).toThrow(refusal(message, 'docs/plans.md'));
});
