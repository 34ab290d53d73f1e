import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';
import { aRun } from '../../../halctl/testing/records.js';
import type { Evidence } from '../../../protocol/records/evidence.js';
import { markdownOf } from './markdown.js';

/** `text` stands wherever a person or a model can put some. */
function evidenceWith(text: string, count = 1): Evidence {
  const many = <Item>(item: Item) => Array.from({ length: count }, () => item);
  const commit = 'c'.repeat(40);
  return {
    run: aRun({
      state: 'done',
      goal: text,
      summary: text,
      detail: text,
      branch: text,
      commit,
      sessionId: 's',
    }),
    work: {
      files: 1,
      insertions: 1,
      deletions: 0,
      commits: many({ id: commit, title: text }),
      cautions: many(text).slice(0, 31),
    },
    jobs: many({ purpose: 'verify', command: text, outcome: 'exited', exitCode: 0 }),
    checks: many({ check: 'review', passed: false, summary: text, feedback: text, commit }),
    reviews: many({ role: 'validator', runId: 'r2', commit, verdict: 'reject', findings: text }),
    interventions: [],
    messages: many({ by: 'kim', text }),
    decisions: many({ kind: 'permission', subject: text, state: 'denied', decidedBy: 'kim' }),
  };
}

function nodesOf(node: Nodes): Nodes[] {
  return [node, ...('children' in node ? node.children.flatMap(nodesOf) : [])];
}

function parsed(text: string) {
  return nodesOf(
    fromMarkdown(markdownOf(evidenceWith(text)), {
      extensions: [gfm()],
      mdastExtensions: [gfmFromMarkdown()],
    }),
  );
}

test('no text becomes markup, a mention or a reference', () => {
  const structureOf = (nodes: Nodes[]) =>
    nodes.map(({ type }) => type).filter((type) => type !== 'text' && type !== 'inlineCode');
  const plain = structureOf(parsed('plain'));
  const unit = fc.constantFrom(
    '`',
    '```',
    '|',
    '\\',
    '\n',
    '\n# ',
    '<img src=x>',
    '<!--',
    '![a](b)',
    '*',
    '~~',
    '[ ] ',
    '@kim',
    'Fixes #12',
    'https://x.test',
    'www.x.test',
    'a@x.test',
    ' ',
    'a',
  );
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 8 }), (text) => {
      const nodes = parsed(`x${text}`);
      expect(structureOf(nodes)).toEqual(plain);
      expect(nodes.flatMap((node) => (node.type === 'text' ? node.value : [])).join(' ')).not.toMatch(
        /@kim|#12/,
      );
    }),
    { seed: 13, numRuns: 100 },
  );
});

test('the longest report fits a pull request', () => {
  expect(markdownOf(evidenceWith('word '.repeat(5000), 100)).length).toBeLessThan(65_536);
});
