import { shellQuote } from '../../platform/shell.js';
import type { Step } from '../model/index.js';
import type { Line } from '../narration.js';

export const ROOT = 'ai-os-interfaces';

/** One project of the tour's graph, and its run. */
export interface Scene {
  title: string;
  project: string;
  node: 'first' | 'second';
  dependsOn: string[];
  /** The repository's first commit, by file name. */
  files: Record<string, string>;
  /** Its entry in the manifest, given an empty folder of the demo's to install into. The tour approves its installs. */
  manifest?: (toolFolder: string) => object;
  goal: string;
  verify: string;
  model: 'scripted/big' | 'scripted/tiny';
  /** What the model does, in order. It takes a turn's steps once a prompt holds the words of its `cue`. */
  turns: { cue: string; steps: Step[] | ((prompt: string) => Step[]) }[];
  narration: Line[];
}

type ToolStep = Extract<Step, { tool: string }>;

export function write(filePath: string, content: string): ToolStep {
  return { tool: 'write', args: { filePath, content } };
}

/** Commits the work, reports it done, and ends the turn with `lastWords`. */
export function finish(message: string, lastWords: string): Step[] {
  const command = `git add . && git commit -m ${shellQuote(message)}`;
  return [
    { tool: 'bash', args: { command, description: `Commit "${message}"` } },
    write('.context/PROGRESS.md', 'Status: done\n'),
    { text: lastWords },
  ];
}

/** A file for `node --test`. Each case is an expression over `module`'s exports, and the value it must have. */
export function testFile(module: string, names: string[], cases: Record<string, unknown>): string {
  const tests = Object.entries(cases).map(
    ([call, value]) =>
      `test(${JSON.stringify(call)}, () => assert.equal(${call}, ${JSON.stringify(value)}));`,
  );
  return [
    "import assert from 'node:assert/strict';",
    "import test from 'node:test';",
    `import { ${names.join(', ')} } from './${module}';`,
    '',
    ...tests,
    '',
  ].join('\n');
}
