import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { PAGE_CHARACTERS, pagesOf } from './pages.js';

const text = fc
  .tuple(fc.array(fc.constantFrom('a', '😀', '한', '`', '\n', ' '), { maxLength: 6 }), fc.nat(900))
  .map(([characters, times]) => characters.join('').repeat(times));

test('pages keep to their size, split no character, and lose no word', () => {
  const holds = fc.property(
    fc.array(text, { maxLength: 3 }),
    fc.array(text, { maxLength: 3 }),
    text,
    (notes, values, preformatted) => {
      const pages = pagesOf({ notes, fields: values.map((value) => ({ label: 'L', value })), preformatted });
      const shown = pages.map((page) =>
        [page.text, page.code, ...page.fields.map(({ label, value }) => `${label}:${value}`)].join(''),
      );
      const count = (all: string[]) => all.join('').match(/😀|한|`/gu)?.length ?? 0;

      expect(
        shown.filter((page) => page === '' || page.length > PAGE_CHARACTERS || /\p{Cs}/u.test(page)),
      ).toEqual([]);
      expect(count(shown)).toBe(count([...notes, ...values, preformatted]));
    },
  );
  fc.assert(holds, { seed: 7, numRuns: 200 });
});

test('what could hide or reorder part of a command is made visible', () => {
  expect(pagesOf({ preformatted: 'ls\r\u202erm' })[0]?.code).toBe('ls\ufffd\ufffdrm');
});
