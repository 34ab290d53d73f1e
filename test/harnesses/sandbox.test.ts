// The conformance suite's part on the sandbox. test/system/sandbox.test.ts has it for opencode 1.
import { afterAll, beforeAll, describe } from '@jest/globals';
import { furnish, PROVIDER_KEY, testSandboxTable } from '../support/sandbox-table.js';
import { Stack } from '../support/stack.js';
import { harnessesOn, SUBJECTS } from './subjects.js';

const subjects = [SUBJECTS.second, SUBJECTS.claude, SUBJECTS.plain];

let stack: Stack;

beforeAll(async () => {
  stack = await Stack.prepare({
    projects: Object.fromEntries(subjects.map(({ name }) => [name, { harness: name }])),
  });
  const { machine, api } = stack;
  machine.env.OPENAI_API_KEY = PROVIDER_KEY;
  for (const { name } of subjects) furnish(stack, name, `${name}-home`);
  const harnesses = harnessesOn(machine);
  // With no settings of its own, Claude would ask before every command and edit.
  machine.writeJson('claude-home/.claude/settings.json', {});
  await Promise.all([stack.startSupervisor(), stack.startAgent({ agent: { harnesses } })]);
  await api.until('every harness', async () =>
    (await api.nodes())[0]?.harnesses.every(({ version }) => version),
  );
});
afterAll(() => stack.destroy());

describe.each(subjects)('$title', (subject) => {
  testSandboxTable(() => stack, subject, subject.name, `${subject.name}-home`);
});
