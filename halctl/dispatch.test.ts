import { expect, test } from '@jest/globals';
import { CLI_COMMANDS } from './catalogue/cli-commands.js';
import { COMMANDS } from './commands.js';
import { commandPath, hasFlag } from './dispatch.js';

const IDS = Object.keys(COMMANDS).toSorted();

test('the leading words name a command or a topic', () => {
  expect(commandPath(['nodes', 'extra'], IDS)).toEqual(['nodes']);
  expect(commandPath(['config', 'check', 'a.json'], IDS)).toEqual(['config', 'check']);
  expect(commandPath(['config'], IDS)).toEqual(['config']);
});

test.each([
  [['stauts', 'app'], 'Did you mean "status"?'],
  [['config', 'chek'], 'Did you mean "config check"?'],
  [['frobnicate'], '`halctl help` lists the commands.'],
])('%j is wrong usage', (words, hint) => {
  const failure = { exitStatus: 2, body: expect.objectContaining({ hint }) };
  expect(() => commandPath(words, IDS)).toThrow(expect.objectContaining(failure));
});

test('what follows -- is no flag', () => {
  expect(hasFlag(['inject', 'app', '--json', '--', 'text'], '--json')).toBe(true);
  expect(hasFlag(['inject', 'app', '--', '--json'], '--json')).toBe(false);
});

test.each(Object.entries(COMMANDS))(
  '%s has the global flags and examples, and no stdin argument',
  (_, command) => {
    expect(Object.keys(command.flags)).toEqual(expect.arrayContaining(['json', 'url', 'token']));
    expect(command.examples.length).toBeGreaterThan(0);
    expect(Object.values(command.args).filter(({ ignoreStdin }) => !ignoreStdin)).toEqual([]);
  },
);

test("no command of halctl's own begins with one of the catalogue, which would be run in its place", () => {
  const own = IDS.filter((id) => !CLI_COMMANDS.has(id));
  expect(own.filter((id) => CLI_COMMANDS.has(id.replace(/:.*/, '')))).toEqual([]);
});
