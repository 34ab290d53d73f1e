import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { readTaskOrSummary, readStatus, resetStatus } from './index.js';

describe('readStatus', () => {
  test.each([
    '# Progress\n\nStatus: done\n',
    '\ufeffStatus: done\r\n\r\n- built the parser\r\n',
    '# Progress\n**Status:** Done\n',
    '# Progress\n- **Status**: ✅ Complete\n',
    '## Status: COMPLETED\n',
    '## Status\n\nDone.\n\n## Notes\n',
    '---\nstatus: "done"\n---\n# Progress\n',
    '상태: 완료\n',
    'Status: done (all 14 tests pass)\n',
    '**Status: done**',
    '> Status: `done`',
    '## 📊 Current status: **Finished** 🎉',
    'Status：완료되었습니다.',
    'Status\n======\n\n✅ All done!\n- parser\n',
    'Status:\ndone\n',
    '## Status\n\nThe parser is built.\n\nStatus: done\n',
    '| Key | Value |\n|---|---|\n| Status | Done |\n',
    '> **STATUS** : done',
    'Current status: Finished',
    '| Status | Done |',
    '| Status | Done |\n|---|---|\n',
    'Key | Value\n-|-\n**Status** | Done\n',
    '| Status |\n|---|\n| Done |\n',
    '> | Status |\n> |:-:|\n> | ✅ Done |\n',
    '## Status\n\n| Updated | Status |\n|---|---|\n| | Done |\n',
    '| Status | Owner |\n|---|---|\n\nStatus: done\n',
    '| Task | Status |\n|---|---|\n| docs | Blocked |\n\nStatus: done\n',
    '| Date | Status |\n|---|---|\n| May 1 | WIP |\n\n## Status\nDone\n',
    '- parser\nStatus: done\n',
    '```\n<!--\n```\nStatus: done',
    'Status - done',
    'Status: [x] done',
    'Status: done - 14/14 pass, no failing tests, nothing left',
    'Status: done, fixed the failing test',
    'Status: completed on 2026-01-05',
    'Status: done <!-- or blocked -->',
    'Comments open with `<!--`.\nStatus: done',
    '```\nStatus: blocked\n```\nStatus: done',
    '# Progress\rStatus: done\r',
    '상태: 완료 (테스트 통과)',
  ])('done: %j', (text) => {
    expect(readStatus(text)).toEqual({ status: 'done', reason: '' });
  });

  test.each([
    'Status: in progress\n\n- [x] parser: done\n- [ ] printer\n',
    'Status: 🚧 WIP\n',
    'Status: not done\n',
    'Status: almost done\n',
    'Status: in_progress\n\n## Milestone 1\nStatus: done\n',
    'When finished, write:\n```\nStatus: done\n```\n',
    '<!-- Status: done | blocked -->\nStatus: in_progress\n',
    '',
    'Status: done?',
    'Status: done | blocked',
    'Status: done/blocked',
    'Status: blocked | done',
    'Status: done, blocked, in_progress',
    'Status: blocked, done',
    'Status: done except the tests',
    'Status: done (except the tests)',
    'Status: done, but 2 tests fail',
    'Status: done (3/5)',
    'Status: done: 80%',
    'Status: done-ish',
    'Status: done with step 1',
    'Status: ~~done~~',
    'Status: [ ] done',
    'Status: ❌ done',
    'Status: <done>',
    'Status: incomplete',
    'Status: undone',
    'Status: 완료 아님',
    'Status: 미완료',
    'Status: unblocked',
    'Status: not blocked',
    'Status: blocked?',
    'Status: blocked: no',
    'Status: 차단 해제',
    'Build status: done',
    'Write `Status: done` at the end.',
    '`Status: done`',
    'Example:\n\n    Status: done\n',
    '- parser\n  - Status: done\n',
    '~~~\n```\nStatus: done\n~~~\n',
    '````\n```\nStatus: done\n```\n````',
    '<!--\nStatus: done\n-->',
    '---\nparser:\n  status: done\n---\n',
    '| Status | Done |\n|---|---|\n| a | b |',
    '| Task | Status |\n|---|---|\n| parser | Done |',
    '| Status | Task |\n|---|---|\n| Done | parser |',
    '| Date | Status |\n|---|---|\n| May 1 | Done |\n| May 2 | WIP |',
    '| Date | Status |\n|---|---|\n| May 1 | Done |\n\nStatus: in_progress\n',
    '### Milestone 1\n| Status | Owner |\n|-|-|\n| Done | Kim |\n\n### Milestone 2\n| Status | Owner |\n|-|-|\n| WIP | Kim |',
    '| Status |\n|---|\n| WIP |\n\n## Milestone 1\nStatus: done\n',
    '## Status\n\nHalfway.\n\n## Parser\n| Status |\n|---|\n| Done |',
    '| Status | Done | Blocked |',
    '```\n| Status |\n|---|\n| Done |\n```',
    '## Status\n\n| Done |\n|---|\n| parser |',
    '> - parser\n>   - Status: done\n',
    '>     Status: done\n',
    '1. Write:\n   ```\nStatus: done\n   ```\n',
    'Status\n===\n\nHalfway.\n\nParser\n===\nStatus: done\n',
    '## Status\n\nHalfway.\n\n## Parser\nStatus: done\n',
    '## Status\n\n### Done\n- parser\n',
    '## Status\n\nDone:\n- parser\n',
    '## Status\n\nDone: parser\nTo do: printer\n',
    '## Status\n\n- Done: parser\n- Open: printer\n',
  ])('in progress: %j', (text) => {
    expect(readStatus(text)).toEqual({ status: 'in_progress', reason: '' });
  });

  test.each([
    ['Status: blocked: need the signing key\n', 'need the signing key'],
    ['**Status:** BLOCKED - staging database is down\n', 'staging database is down'],
    ['Status: blocked', ''],
    ['Status: ⛔ Blocked (no key)', 'no key'],
    ['**Status: blocked — no key**', 'no key'],
    ['Status: blocked on the review', 'on the review'],
    ['Status: blocked: which key is `prod`?', 'which key is `prod`?'],
    ['---\nstatus: "blocked: no key"\n---\n', 'no key'],
    ['Status: blocked\n**Reason:** no key\n', 'no key'],
    ['## Status\nBlocked: no key\n', 'no key'],
    ['상태: 차단됨: 키가 필요함', '키가 필요함'],
  ])('blocked: %j', (text, reason) => {
    expect(readStatus(text)).toEqual({ status: 'blocked', reason });
  });
});

describe('resetStatus', () => {
  test.each([
    ['', 'Status: in_progress\n'],
    ['Notes\n', 'Status: in_progress\n\nNotes\n'],
    ['Notes\r\n', 'Status: in_progress\r\n\r\nNotes\r\n'],
    ['# Progress', '# Progress\n\nStatus: in_progress\n'],
    ['# Progress\n\n- a\n', '# Progress\n\nStatus: in_progress\n\n- a\n'],
    ['Progress\n===\n- a', 'Progress\n===\n\nStatus: in_progress\n\n- a'],
    ['---\na: 1\n---\n# P\n', '---\na: 1\n---\n\nStatus: in_progress\n\n# P\n'],
    ['---\nstatus: "done"\na: 1\n---\n', '---\nstatus: in_progress\na: 1\n---\n'],
    ['\ufeffStatus: done\r\n\r\nStatus: done\r\n', '\ufeffStatus: in_progress\r\n\r\nStatus: done\r\n'],
    ['- **Status**: ✅ Complete\n', '- **Status**: in_progress\n'],
    ['**Status: blocked: no key**', '**Status: in_progress**'],
    ['Status: done <!-- keep -->', 'Status: in_progress <!-- keep -->'],
    ['## Status\n\nDone.\n\n## Notes\n', '## Status\n\nin_progress\n\n## Notes\n'],
    ['| Status | Done |', '| Status | in_progress |'],
    ['| Owner | Status |\n|-|-|\n| Done | Done |', '| Owner | Status |\n|-|-|\n| Done | in_progress |'],
    ['Status: 🚧 WIP\n', 'Status: 🚧 WIP\n'],
  ])('%j', (text, reset) => {
    expect(resetStatus(text)).toBe(reset);
  });

  test('writes a done that reads back, where a table stands above a later status line', () => {
    const text = '| Status | Updated |\n|---|---|\n| Blocked | today |\n\n## Task 1\nStatus: in progress\n';
    expect(readStatus(resetStatus(text, 'done')).status).toBe('done');
  });

  test('leaves any file in progress, and then changes it no more', () => {
    const words = [
      'Status',
      'Status:',
      'Status: done',
      '상태: 완료',
      'done',
      'blocked',
      'WIP',
      'Reason:',
      'a',
    ];
    const marks = ['# ', '- ', '> ', '**', '|', ':', '`', '```', '---', '===', '<!--', '-->', '\ufeff'];
    const spaces = ['\n', '\n', '\n', '\n---\n', '\n|-|\n', '\r\n', '\r', ' ', '  ', '\t'];
    const files = fc.string({
      unit: fc.constantFrom(...words, ...marks, ...spaces),
      maxLength: 16,
      size: 'max',
    });

    const property = fc.property(files, (text) => {
      const reset = resetStatus(text);
      expect(readStatus(reset).status).toBe('in_progress');
      expect(resetStatus(reset)).toBe(reset);
      expect(readStatus(resetStatus(text, 'done')).status).toBe('done');
    });
    fc.assert(property, { seed: 9000, numRuns: 3000 });
  });
});

describe('readTaskOrSummary', () => {
  test.each([
    ['# Current task: add the parser\nStatus: done', 'add the parser'],
    ['# Add the parser\n\nIt reads JSON.', 'Add the parser'],
    ['# Progress\nSome notes.\n\n**Summary:** built the parser', 'built the parser'],
    ['---\nowner: a\ntask: "add the parser"\n---\n', 'add the parser'],
    ['# CURRENT_TASK.md\n## Status\nDone.\n## Task\n- [ ] add   the parser', 'add the parser'],
    ['<!-- Task: a -->\n```\nTask: b\n```\n---\nwrite docs', 'write docs'],
    ['현재 작업: 파서 추가', '파서 추가'],
  ])('%j', (text, note) => {
    expect(readTaskOrSummary(text)).toBe(note);
  });

  test('is undefined for a file that says nothing else, and is never long', () => {
    expect(readTaskOrSummary('# Current task\n\nStatus: in_progress\n\nTask:\n\n## Notes\n')).toBeUndefined();
    expect(readTaskOrSummary('word '.repeat(100))).toHaveLength(200);
  });
});

test.each([' ', '*', '-', '#', '|', '`', ':a', '<!--', '- ', '- built the parser\n'])(
  'a long run of %j causes no backtracking',
  (unit) => {
    const filler = unit.repeat(300_000 / unit.length);
    const began = performance.now();

    for (const start of ['', 'Status', 'Status: done (', '| Status |', '## Status\nDone:']) {
      readTaskOrSummary(resetStatus(`${start}${filler}x`));
    }
    expect(performance.now() - began).toBeLessThan(10_000);
  },
);
