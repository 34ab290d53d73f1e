import { expect, test } from '@jest/globals';
import { toolUseOf } from './tool-use.js';

test.each<[string, Record<string, unknown>, string, string[]]>([
  ['shell', { command: 'rm x', agent: 'ls', path: 'docs/a' }, 'bash', ['rm x']],
  ['mcp__hal__job', { command: 'git push', subagent_type: 'ls', filePath: 'a' }, 'bash', ['git push']],
  ['write', { path: 'src/a.ts', pattern: 'docs/x' }, 'edit', ['src/a.ts']],
  ['write', { command: 'docs/x' }, 'edit', []],
  ['Edit', { file_path: '/project/src/a.ts', path: 'docs/x' }, 'edit', ['src/a.ts', 'docs/x']],
  ['Read', { file_path: '/elsewhere/a' }, 'read', ['/elsewhere/a']],
  ['grep', { pattern: 'TOKEN', path: 'src' }, 'grep', ['TOKEN']],
  ['subagent', { agent: 'general' }, 'task', ['general']],
  ['constructor', { name: 'a' }, 'constructor', ['a']],
])('%s with %j', (name, args, tool, subjects) => {
  expect(toolUseOf(name, args, '/project')).toEqual({ tool, subjects });
});
