import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { COMMANDS } from '../../halctl/commands.js';
import { packageFile } from '../../platform/paths.js';
import { REASONS } from '../../protocol/temporal/index.js';

const MANUAL = readdirSync(packageFile('docs'), { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);

const read = (page: string) => readFileSync(packageFile(page), 'utf8');
const proseOf = (page: string) => read(page).replace(/^ *```[^]*?^ *```/gm, '');
const captured = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, part = '']) => part);

function linksIn(page: string) {
  return captured(proseOf(page), /\]\((?!https?:)([^)]+)\)/g).map((link) => {
    const [path, anchor] = link.split('#');
    return { file: path ? join(dirname(page), path) : page, anchor };
  });
}

/** As GitHub makes them. */
function anchorsOf(page: string) {
  return captured(proseOf(page), /^#+ (.*)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

function isKnownToHalctl(line: string) {
  const words = line
    .replace(/"[^"]*"|'[^']*'/g, 'text')
    .replace(/ (#|\||--) .*/, '')
    .split(/ +/);
  const command = COMMANDS[words.slice(0, 2).join(':')] ?? COMMANDS[words[0] ?? ''];
  const flags = captured(words.join(' '), /(?<=[ [])--(?:no-)?([\w-]+)/g);
  return command !== undefined && flags.every((flag) => flag in command.flags);
}

describe.each(['README.md', ...MANUAL])('%s', (page) => {
  test('has no broken link', () => {
    const broken = linksIn(page).filter(
      ({ file, anchor }) => !existsSync(packageFile(file)) || (anchor && !anchorsOf(file).includes(anchor)),
    );
    expect(broken).toEqual([]);
  });

  test('shows only commands and flags that halctl has', () => {
    const lines = captured(read(page), /```sh\n([^]*?)```/g).flatMap((block) =>
      captured(block, /^halctl (.*)/gm),
    );
    expect(lines.filter((line) => !isKnownToHalctl(line))).toEqual([]);
  });
});

test('the README leads to every page', () => {
  expect(linksIn('README.md').map(({ file }) => file)).toEqual(expect.arrayContaining(MANUAL));
});

test('troubleshooting has one row for each reason', () => {
  const rows = captured(read('docs/troubleshooting.md'), /^\| `(?!reason`)(\w+)` \|/gm);
  expect(rows.toSorted()).toEqual(REASONS.toSorted());
});
