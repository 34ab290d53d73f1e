import { expect, test } from '@jest/globals';
import { packageFile } from '../../platform/paths.js';
import { readRoleFiles } from '../../platform/role-files.js';
import { entryOf } from './parse.js';

const fileOf = (name: string, text: string) => ({ name, path: `${name}.md`, text });
const parse = (keys: string) =>
  entryOf(fileOf('review/security', `---\n${keys}\n---\nLook closely.\n`), 'project');

test('of the built-in roles only the builder can write, and each delegate exists', () => {
  const roles = readRoleFiles(packageFile('templates'), ['roles']).flatMap(
    (file) => entryOf(file, 'built-in')?.role ?? [],
  );
  const names = roles.map(({ name }) => name);
  expect(names).toEqual(
    'approver builder coordinator governance interviewer lead researcher validator'.split(' '),
  );
  expect(roles.filter(({ edit, shell }) => edit || shell === 'any')).toMatchObject([{ name: 'builder' }]);
  expect(names).toEqual(expect.arrayContaining(roles.flatMap(({ delegates }) => delegates)));
});

test.each([
  ['', { edit: true, shell: 'any', delegates: [], instructions: 'Look closely.' }],
  ['edit: false', { edit: false, shell: 'read' }],
  ['paths: docs, README.md', { paths: ['docs', 'README.md'], shell: 'read' }],
  ['paths: [docs]\nshell: true', { shell: 'any' }],
  ['description: Use when: it matters', { description: 'Use when: it matters' }],
  [
    'mode: subagent\ntemperature: 0.1\ncolor: red\nhidden: true\nsteps: 5\ntop_p: 1\nname: x\ntitle: y',
    { ignored: expect.arrayContaining(['mode']) },
  ],
  ['tools:\n  write: false\n  edit: false\n  bash: false', { edit: false, shell: 'none' }],
  ['tools:\n  "*": false\n  read: true', { edit: false, shell: 'none' }],
  ['paths: [docs]\npermission:\n  bash:\n    "git push*": ask', { shell: 'read' }],
  ['permission:\n  edit: deny', { edit: false, shell: 'read' }],
  ['permission:\n  edit: deny\n  bash:\n    "*": ask\n    "git diff": allow', { edit: false, shell: 'any' }],
  ['permission:\n  edit:\n    "*": deny\n    "docs/*": allow', { edit: true, shell: 'read' }],
])('reads %j', (keys, role) => {
  expect(parse(keys)).toMatchObject({ problem: null, role });
});

test.each([
  ['edit: maybe', /edit must be true or false/],
  ['description: ok\nedit: [', /line [34]/],
  ['edits: false', /"edits". Did you mean "edit"/],
  ['permissions:\n  edit: deny', /Did you mean "permission"/],
  ['can_edit: false', /Did you mean "edit"/],
  ['allowed_paths: [docs]', /Did you mean "paths"/],
  ['disabled: true', /Did you mean "disable"/],
  ['paths: ["*.{md,txt}"]', /list each pattern/],
  ['read_only: true', /Did you mean "edit"/],
  ['edit: false\npaths: [docs]', /may not edit/],
  ['model: sonnet', /model must/],
  ['- a list', /keys with values/],
])('refuses %j, and names the file', (keys, problem) => {
  expect(parse(keys)).toMatchObject({ role: null, problem: expect.stringMatching(problem) });
  expect(parse(keys)?.problem).toContain('review/security.md');
});

test('a byte order mark and Windows line ends change nothing, and a file that is switched off is no role', () => {
  const windows = fileOf('review/security', '\ufeff---\r\nedit: false\r\n---\r\nLook closely.\r\n');
  expect(entryOf(windows, 'project')).toEqual(parse('edit: false'));
  expect(parse('disable: true')).toBeUndefined();
});
