import { readFileSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import type { BackedUpFile } from '../../protocol/environment/manifest.js';
import { messageOf } from '../../protocol/errors.js';
import { thrownBy } from '../../test/support/failures.js';
import { EXAMPLE_MANIFEST, EXAMPLE_TEMPLATES, specFrom, writeFiles } from '../../test/support/manifests.js';
import { scratchFolders } from '../../test/support/scratch.js';
import { ManifestFile } from './file.js';

const newFolder = scratchFolders();
const NOTHING = { projects: {}, templates: {} };

function manifestWith(text: string, templates: Record<string, string> = {}) {
  const folder = writeFiles(newFolder(), { 'env-manifest.json': text, ...templates });
  return new ManifestFile(join(folder, 'env-manifest.json'));
}
const withApp = (entry: object, templates?: Record<string, string>) =>
  manifestWith(JSON.stringify({ projects: { app: entry } }), templates);
const refusalOf = (file: ManifestFile) => messageOf(thrownBy(() => file.load()));

test('the example loads, with its comment', () => {
  const { specs, bundle } = manifestWith(EXAMPLE_MANIFEST, EXAMPLE_TEMPLATES).load();

  expect(bundle.templates).toEqual(EXAMPLE_TEMPLATES);
  expect(specs.get('ai-os-interfaces')).toMatchObject({
    runtimes: { java: '>=17', gradle: '>=8.4' },
    androidSdk: { compileSdk: '34', buildTools: '34.0.0' },
    contextFolder: '.context',
    agentMd: '# ai-os-interfaces\n',
    hooks: [{ name: 'pre-commit', content: expect.stringMatching(/^#!\/bin\/sh\n/) }],
  });
});

test("a template gets the project's variables, unescaped", () => {
  const template = `# {{project_name}}: {{project_description}}
{{scope_description}}, not {{excluded_projects}}, in {{tech_stack}}. See {{context_dir}}.
{{#each interface_docs}}
- {{this.name}}: {{this.description}}
{{/each}}
`;
  const variables = {
    project_description: '인터페이스',
    scope_description: 'L0 & L1',
    excluded_projects: ['l2', 'l3'],
    tech_stack: '<Kotlin>',
    interface_docs: [{ name: 'a.md', description: 'The bus' }],
  };
  expect(specFrom({ agent_config: { variables } }, { 'templates/AGENT.md': template })?.agentMd).toBe(
    '# app: 인터페이스\nL0 & L1, not l2,l3, in <Kotlin>. See .context.\n- a.md: The bus\n',
  );
});

test('a project that names no template gets the default', () => {
  expect(specFrom({})?.agentMd).toMatch(
    /^# app\n\n## Rules\n\n- Notes on the work are in .context\/PROGRESS.md/,
  );
});

const config = (agent_config: object) => ({ agent_config });

test.each([
  [config({ context_dir: '../notes' }), 'context_dir is "../notes", but must be a relative path'],
  [config({ context_dir: '/tmp/notes' }), 'context_dir is "/tmp/notes", but must be a relative path'],
  [config({ context_dir: '.git/notes' }), 'context_dir is ".git/notes"'],
  [config({ context_dir: './' }), 'context_dir is ""'],
  [config({ required_docs: ['a/../../b.md'] }), 'required_docs[0] is "a/../../b.md"'],
  [config({ 'AGENT.md': 'templates/../../a' }), 'is "templates/../../a"'],
  [config({ 'AGENT.md': 'supervisor.config.json' }), 'must lie in templates/'],
  [config({ 'AGENT.md': 'templates/none.md' }), 'needs templates/none.md beside the manifest'],
  [{ tools: ['cmake; id'] }, 'tools[0] is "cmake; id", but may hold only'],
  [{ native_libs: ['--help'] }, 'native_libs[0] is "--help"'],
  [{ runtime: { '$(id)': '*' } }, 'is not a usable name: it is "$(id)"'],
  [{ runtime: { java: 'newest' } }, 'runtime.java is "newest", but must be a range'],
  [{ runtime: { java: '' } }, 'runtime.java is "", but must be a range'],
  // 3.10 reads as 3.1.
  [{ runtime: { python: 3.1 } }, 'runtime.python must be text in double quotes'],
  [{ env_vars: { HAL_TOKEN: 'x' } }, 'it is "HAL_TOKEN"'],
  [{ git: { hooks: ['../config'] } }, 'hooks[0] is "../config"'],
  [{ git: { hooks: ['pre-push'] } }, 'needs templates/hooks/pre-push'],
  [{ git: { remote: '--upload-pack=x' } }, "remote must be a repository's address"],
  [{ git: { branch: '-b' } }, 'branch is "-b"'],
  [{ tool: [] }, 'tool is not a known key. Did you mean "tools"?'],
])('%j is refused by name', (entry, complaint) => {
  const refusal = refusalOf(withApp(entry));
  expect(refusal).toContain('env-manifest.json:1: projects.app');
  expect(refusal).toContain(complaint);
});

test.each([
  ['\n{{stack}}', 'lacks "stack", which templates/AGENT.md uses on line 2'],
  ['\n\n{{#each interfaces}}{{/each}}', 'lacks "interfaces", which templates/AGENT.md uses on line 3'],
  ['{{#if a}}', 'which is not a usable template'],
  ['\0', 'it is not text in UTF-8'],
])('the template %j is refused', (template, complaint) => {
  expect(refusalOf(withApp({}, { 'templates/AGENT.md': template }))).toContain(complaint);
});

test('every missing variable is named at once, and those that Hal knows are optional', () => {
  const template = '{{tech_stack}} {{one}}\n{{#each interface_docs}}{{/each}} {{two}} {{two.part}}';
  const refusal = refusalOf(withApp({}, { 'templates/AGENT.md': template }));
  expect(refusal.match(/lacks "\w+"/g)).toEqual(['lacks "one"', 'lacks "two"', 'lacks "part"']);
});

test('a link out of the folder is neither read nor written through', () => {
  const [file, outside] = [withApp({}), writeFiles(newFolder(), { 'AGENT.md': 'private' })];
  symlinkSync(outside, join(file.path, '../templates'));

  expect(refusalOf(file)).toContain(
    'needs templates/AGENT.md, which cannot be used: a symbolic link leads it out',
  );
  expect(() => file.write({ projects: {}, templates: { 'templates/AGENT.md': '' } }, NOTHING)).toThrow(
    'symbolic link',
  );
  expect(readFileSync(join(outside, 'AGENT.md'), 'utf8')).toBe('private');
});

describe('write', () => {
  const COMMENTED = `// Ours.
{
  "projects": {
    // The app.
    "app": {
      // For the build.
      "tools": ["cmake"],
      "runtime": { "java": ">=17" }
    },
    "old": {}
  }
}
`;
  const app = { tools: ['cmake'], runtime: { java: '>=21' } };

  test.each([
    ['projects change', { app, new: {} }, {}],
    [
      'a template and its variable come together',
      { app: { ...app, ...config({ variables: { a: 1 } }) } },
      { 'templates/AGENT.md': '{{a}}' },
    ],
  ])('keeps comments when %s', (_name, projects, templates) => {
    const file = manifestWith(COMMENTED);
    expect(file.write({ projects, templates }, file.load().bundle)).toEqual([]);

    expect(file.load().bundle).toEqual({ version: '1.0', projects, templates });
    expect(readFileSync(file.path, 'utf8').match(/\/\/.*/g)).toEqual([
      '// Ours.',
      '// The app.',
      '// For the build.',
    ]);
  });

  test.each([
    ['absent', new ManifestFile(join(newFolder(), 'env-manifest.json'))],
    ['{}', manifestWith('{}')],
  ])('fills a file that is %s', (_name, file) => {
    file.write({ projects: { app }, templates: {} }, NOTHING);
    expect(file.load().bundle.projects).toEqual({ app });
  });

  const copiesOf = (kept: BackedUpFile[]) =>
    kept.map(({ file, copy }) => [basename(file), readFileSync(copy, 'utf8')]);

  test.each([
    '{ "projects": ',
    '{ "projects": { "app": { "agent_config": { "AGENT.md": "templates/absent.md" } } } }',
  ])('keeps a copy of the refused edit %s', (text) => {
    const file = manifestWith(text);
    expect(copiesOf(file.write({ projects: { app }, templates: {} }, NOTHING))).toEqual([
      ['env-manifest.json', text],
    ]);
    expect(file.load().bundle.projects).toEqual({ app });
  });

  test('keeps a copy of a template only if it is not the one in force', () => {
    const file = withApp({}, { 'templates/AGENT.md': '{{#if half}}', 'templates/b.md': 'old' });
    const both = (text: string) => ({
      projects: { app: {} },
      templates: { 'templates/AGENT.md': text, 'templates/b.md': text },
    });
    expect(copiesOf(file.write(both('new'), both('old')))).toEqual([['AGENT.md', '{{#if half}}']]);
  });

  test.each([
    [true, ['AGENT.md', 'api.md', 'pre-commit']],
    [false, []],
  ])('with isWhole %s, moves aside the later templates %j', (isWhole, moved) => {
    const entry = { ...config({ required_docs: ['api.md'] }), git: { hooks: ['pre-commit', 'pre-push'] } };
    const names = ['AGENT.md', 'docs/api.md', 'hooks/pre-commit', 'hooks/pre-push'];
    const file = withApp(entry, Object.fromEntries(names.map((name) => [`templates/${name}`, 'later'])));
    const inForce = file.load().bundle;
    const { loaded, change } = file.plan({ projects: inForce.projects }, {}, { isWhole });

    expect(copiesOf(file.write(change, inForce))).toEqual(moved.map((name) => [name, 'later']));
    expect(file.load().bundle).toEqual(loaded.bundle);
    expect(Object.keys(loaded.bundle.templates)).toHaveLength(names.length - moved.length);
  });
});
